//! The command line and output formats of tflint-rs.
