//! The rules of tflint-rs.
