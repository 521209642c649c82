//! Base64, character encodings, gzip and URL escapes.

use std::io::Read;

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tflint_types::Value;

use crate::call::{Arguments, CallError, Outcome, string};
use crate::text::{MAX_TEXT_BYTES, check_size};

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);
const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b' ');
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

pub fn base64encode(arguments: &[Value]) -> Outcome {
    string(BASE64_STANDARD.encode(arguments.text(0)?))
}

pub fn base64decode(arguments: &[Value]) -> Outcome {
    let text = String::from_utf8(decode_base64(arguments.text(0)?)?);
    string(text.map_err(|_| CallError::at(0, "the decoded bytes are not UTF-8 text"))?)
}

pub fn base64gunzip(arguments: &[Value]) -> Outcome {
    let packed = decode_base64(arguments.text(0)?)?;
    if !packed.starts_with(&GZIP_SIGNATURE) {
        return Err(CallError::at(0, "the decoded bytes are not in gzip format"));
    }
    let mut text = String::new();
    let mut reader =
        flate2::bufread::MultiGzDecoder::new(packed.as_slice()).take(MAX_TEXT_BYTES as u64 + 1);
    reader
        .read_to_string(&mut text)
        .map_err(|_| CallError::Unknown)?;
    string(text)
}

pub fn textencodebase64(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    let bytes = match Charset::named(arguments.text(1)?)? {
        Charset::Utf8 => text.into(),
        Charset::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Charset::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Charset::Latin1 => {
            let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
            bytes.map_err(|_| {
                CallError::at(0, "the string has a character that this encoding lacks")
            })?
        }
        Charset::AsciiOrMore if text.is_ascii() => text.into(),
        Charset::AsciiOrMore => return Err(CallError::Unknown),
    };
    string(BASE64_STANDARD.encode(bytes))
}

pub fn textdecodebase64(arguments: &[Value]) -> Outcome {
    let bytes = decode_base64(arguments.text(0)?)?;
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit))
            .map(Result::ok)
            .collect(),
        _ => None,
    };
    let text = match Charset::named(arguments.text(1)?)? {
        Charset::Utf16Little => utf16(u16::from_le_bytes),
        Charset::Utf16Big => utf16(u16::from_be_bytes),
        Charset::Latin1 => Some(bytes.into_iter().map(char::from).collect()),
        Charset::AsciiOrMore if !bytes.is_ascii() => return Err(CallError::Unknown),
        Charset::Utf8 | Charset::AsciiOrMore => String::from_utf8(bytes).ok(),
    };
    let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    string(text.ok_or_else(|| CallError::at(0, "the decoded bytes are not text in this encoding"))?)
}

pub fn urlencode(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    check_size(text.len())?;
    string(
        utf8_percent_encode(text, ESCAPED_IN_QUERY)
            .to_string()
            .replace(' ', "+"),
    )
}

pub fn urldecode(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?.replace('+', " ");
    if text
        .split('%')
        .skip(1)
        .any(|rest| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() < 2)
    {
        return Err(CallError::at(
            0,
            "a `%` is not followed by two hexadecimal digits",
        ));
    }
    string(
        percent_decode_str(&text)
            .decode_utf8()
            .map_err(|_| CallError::Unknown)?,
    )
}

pub fn decode_base64(text: &str) -> Outcome<Vec<u8>> {
    LENIENT_BASE64
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| CallError::at(0, "the string is not base64"))
}

enum Charset {
    Utf8,
    Utf16Little,
    Utf16Big,
    Latin1,
    /// We know only the part that it shares with ASCII.
    AsciiOrMore,
}

impl Charset {
    /// Terraform knows hundreds of other names.
    fn named(name: &str) -> Outcome<Charset> {
        match name.to_ascii_lowercase().as_str() {
            "utf-8" => Ok(Charset::Utf8),
            "utf-16le" => Ok(Charset::Utf16Little),
            "utf-16be" => Ok(Charset::Utf16Big),
            "iso-8859-1" | "latin1" => Ok(Charset::Latin1),
            "us-ascii" | "windows-1250" | "windows-1251" | "windows-1252" | "iso-8859-15" => {
                Ok(Charset::AsciiOrMore)
            }
            _ => Err(CallError::Unknown),
        }
    }
}
