//! Hashes, and the identifiers made from them.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha1::Sha1;
use sha2::Digest;
use tflint_types::Value;
use uuid::Uuid;

use crate::call::{Arguments, CallError, Outcome, string};

const UUID_DIGITS: usize = 32;

pub fn in_hex<D: Digest>(arguments: &[Value]) -> Outcome {
    string(
        D::digest(arguments.text(0)?)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>(),
    )
}

pub fn in_base64<D: Digest>(arguments: &[Value]) -> Outcome {
    string(BASE64_STANDARD.encode(D::digest(arguments.text(0)?)))
}

pub fn uuidv5(arguments: &[Value]) -> Outcome {
    let namespace = match arguments.text(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        // Terraform overlooks some odd characters around the digits.
        other => Uuid::try_parse(other).map_err(|_| {
            match other.bytes().filter(u8::is_ascii_hexdigit).count() {
                UUID_DIGITS.. => CallError::Unknown,
                _ => CallError::at(
                    0,
                    r#"the namespace must be "dns", "url", "oid", "x500" or a UUID"#,
                ),
            }
        })?,
    };
    let digest = Sha1::new()
        .chain_update(namespace.as_bytes())
        .chain_update(arguments.text(1)?)
        .finalize();
    let bytes = digest.first_chunk().ok_or(CallError::Unknown)?;
    string(
        uuid::Builder::from_sha1_bytes(*bytes)
            .into_uuid()
            .hyphenated()
            .encode_lower(&mut Uuid::encode_buffer()),
    )
}
