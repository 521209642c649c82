//! Every function, with its signature.

use std::sync::LazyLock;

use md5::Md5;
use rustc_hash::FxHashMap;
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use crate::signature::ResultKind::{Any, Bool, Number, Numbers, String, Strings};
use crate::signature::{Availability, Builtin, Evaluate, Parameter, ParameterKind, ResultKind};
use crate::{
    cidr, csv, encoding, format, hash, json, numeric, path, regex, strings, tfvars, time, yaml,
};

/// The first release of Terraform with the language that we check, and the first of OpenTofu.
const FROM_THE_START: Availability = Availability {
    terraform: Some((0, 12)),
    opentofu: Some((1, 6)),
};

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|it| (it.name, it)).collect());
    BY_NAME.get(name).copied()
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    BUILTINS.iter()
}

const NUM: &[Parameter] = &[number("num")];
const STR: &[Parameter] = &[string("str")];
const PATH: &[Parameter] = &[string("path")];

#[rustfmt::skip]
static BUILTINS: &[Builtin] = &[
    // Numbers.
    total("abs", NUM, Number, numeric::abs),
    total("ceil", NUM, Number, numeric::ceil),
    total("floor", NUM, Number, numeric::floor),
    partial("log", &[number("num"), number("base")], Number, numeric::log),
    partial("max", &[], Number, numeric::max).then(number("numbers")),
    partial("min", &[], Number, numeric::min).then(number("numbers")),
    partial("parseint", &[any("number"), number("base")], Number, numeric::parseint),
    partial("pow", &[number("num"), number("power")], Number, numeric::pow),
    partial("range", &[], Numbers, numeric::range).then(number("params")),
    partial("signum", NUM, Number, numeric::signum),

    // Strings.
    total("chomp", STR, String, strings::chomp),
    total("endswith", &[string("str"), string("suffix")], Bool, strings::endswith).since_terraform(1, 3),
    partial("format", &[string("format")], String, format::format).then(nullable("args")),
    partial("formatlist", &[string("format")], Strings, format::formatlist).then(nullable("args")),
    partial("indent", &[number("spaces"), string("str")], String, strings::indent),
    partial("join", &[string("separator")], String, strings::join).then(list("lists")),
    total("lower", STR, String, strings::lower),
    partial("regex", &[string("pattern"), string("string")], Any, regex::regex),
    partial("regexall", &[string("pattern"), string("string")], Any, regex::regexall),
    partial("replace", &[string("str"), string("substr"), string("replace")], String, strings::replace),
    partial("sort", &[list("list")], Strings, strings::sort),
    total("split", &[string("separator"), string("str")], Strings, strings::split),
    total("startswith", &[string("str"), string("prefix")], Bool, strings::startswith).since_terraform(1, 3),
    total("strcontains", &[string("str"), string("substr")], Bool, strings::strcontains).since_terraform(1, 5),
    total("strrev", STR, String, strings::strrev),
    partial("substr", &[string("str"), number("offset"), number("length")], String, strings::substr),
    total("title", STR, String, strings::title),
    total("trim", &[string("str"), string("cutset")], String, strings::trim),
    total("trimprefix", &[string("str"), string("prefix")], String, strings::trimprefix),
    total("trimspace", STR, String, strings::trimspace),
    total("trimsuffix", &[string("str"), string("suffix")], String, strings::trimsuffix),
    total("upper", STR, String, strings::upper),

    // Encodings.
    partial("base64decode", STR, String, encoding::base64decode),
    total("base64encode", STR, String, encoding::base64encode),
    partial("base64gunzip", STR, String, encoding::base64gunzip).only_opentofu(1, 7),
    opaque("base64gzip", STR),
    partial("csvdecode", STR, Any, csv::csvdecode),
    partial("jsondecode", STR, Any, json::jsondecode),
    partial("jsonencode", &[nullable("val")], String, json::jsonencode),
    partial("textdecodebase64", &[string("source"), string("encoding")], String, encoding::textdecodebase64)
        .since_terraform(0, 14),
    partial("textencodebase64", &[string("string"), string("encoding")], String, encoding::textencodebase64)
        .since_terraform(0, 14),
    partial("urldecode", STR, String, encoding::urldecode).only_opentofu(1, 7),
    total("urlencode", STR, String, encoding::urlencode),
    partial("yamldecode", &[string("src")], Any, yaml::yamldecode),
    total("yamlencode", &[nullable("value")], String, yaml::yamlencode),

    // The built-in provider.
    partial("provider::terraform::decode_tfvars", &[string("src")], Any, tfvars::decode_tfvars).of_provider(),
    total("provider::terraform::encode_expr", &[any("value")], String, tfvars::encode_expr).of_provider(),
    partial("provider::terraform::encode_tfvars", &[any("value")], String, tfvars::encode_tfvars).of_provider(),

    // Hashes and identifiers.
    total("base64sha256", STR, String, hash::in_base64::<Sha256>),
    total("base64sha512", STR, String, hash::in_base64::<Sha512>),
    opaque("bcrypt", STR).then(number("cost")).fallible(),
    total("md5", STR, String, hash::in_hex::<Md5>),
    opaque("rsadecrypt", &[string("ciphertext"), string("privatekey")]).fallible(),
    total("sha1", STR, String, hash::in_hex::<Sha1>),
    total("sha256", STR, String, hash::in_hex::<Sha256>),
    total("sha512", STR, String, hash::in_hex::<Sha512>),
    opaque("uuid", &[]),
    partial("uuidv5", &[string("namespace"), string("name")], String, hash::uuidv5),

    // Dates and times.
    partial("formatdate", &[string("format"), string("time")], String, time::formatdate),
    opaque("plantimestamp", &[]).since_terraform(1, 5),
    partial("timeadd", &[string("timestamp"), string("duration")], String, time::timeadd),
    partial("timecmp", &[string("timestamp_a"), string("timestamp_b")], Number, time::timecmp).since_terraform(1, 3),
    opaque("timestamp", &[]),

    // Networks.
    partial("cidrcontains", &[string("containing_prefix"), string("contained_ip_or_prefix")], Bool, cidr::cidrcontains)
        .only_opentofu(1, 7),
    partial("cidrhost", &[string("prefix"), number("hostnum")], String, cidr::cidrhost),
    partial("cidrnetmask", &[string("prefix")], String, cidr::cidrnetmask),
    partial("cidrsubnet", &[string("prefix"), number("newbits"), number("netnum")], String, cidr::cidrsubnet),
    partial("cidrsubnets", &[string("prefix")], Strings, cidr::cidrsubnets).then(number("newbits")),

    // Paths and files.
    opaque("abspath", PATH),
    total("basename", PATH, String, path::basename),
    total("dirname", PATH, String, path::dirname),
    opaque("file", PATH).fallible(),
    opaque("filebase64", PATH).fallible(),
    opaque("filebase64sha256", PATH).fallible(),
    opaque("filebase64sha512", PATH).fallible(),
    opaque("filemd5", PATH).fallible(),
    opaque("filesha1", PATH).fallible(),
    opaque("filesha256", PATH).fallible(),
    opaque("filesha512", PATH).fallible(),
    opaque("pathexpand", PATH).fallible(),
];

/// Has a result for all arguments of the right types.
const fn total(
    name: &'static str,
    parameters: &'static [Parameter],
    result: ResultKind,
    body: Evaluate,
) -> Builtin {
    Builtin {
        result,
        evaluate: Some(body),
        ..opaque(name, parameters)
    }
}

/// Fails for some arguments of the right types.
const fn partial(
    name: &'static str,
    parameters: &'static [Parameter],
    result: ResultKind,
    body: Evaluate,
) -> Builtin {
    total(name, parameters, result, body).fallible()
}

/// Gives a string that we do not compute.
const fn opaque(name: &'static str, parameters: &'static [Parameter]) -> Builtin {
    let availability = FROM_THE_START;
    Builtin {
        name,
        parameters,
        variadic: None,
        result: String,
        can_fail: false,
        evaluate: None,
        availability,
    }
}

impl Builtin {
    const fn then(self, variadic: Parameter) -> Builtin {
        Builtin {
            variadic: Some(variadic),
            ..self
        }
    }

    const fn fallible(self) -> Builtin {
        Builtin {
            can_fail: true,
            ..self
        }
    }

    const fn since_terraform(self, major: u64, minor: u64) -> Builtin {
        Builtin {
            availability: Availability {
                terraform: Some((major, minor)),
                ..FROM_THE_START
            },
            ..self
        }
    }

    const fn only_opentofu(self, major: u64, minor: u64) -> Builtin {
        Builtin {
            availability: Availability {
                terraform: None,
                opentofu: Some((major, minor)),
            },
            ..self
        }
    }

    const fn of_provider(self) -> Builtin {
        Builtin {
            availability: Availability {
                terraform: Some((1, 8)),
                opentofu: Some((1, 10)),
            },
            ..self
        }
    }
}

const fn string(name: &'static str) -> Parameter {
    Parameter {
        name,
        kind: ParameterKind::String,
        nullable: false,
    }
}

const fn number(name: &'static str) -> Parameter {
    Parameter {
        kind: ParameterKind::Number,
        ..string(name)
    }
}

const fn list(name: &'static str) -> Parameter {
    Parameter {
        kind: ParameterKind::Strings,
        ..string(name)
    }
}

const fn any(name: &'static str) -> Parameter {
    Parameter {
        kind: ParameterKind::Any,
        ..string(name)
    }
}

const fn nullable(name: &'static str) -> Parameter {
    Parameter {
        nullable: true,
        ..any(name)
    }
}
