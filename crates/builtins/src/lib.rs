//! Terraform's pure functions on known strings and numbers.
