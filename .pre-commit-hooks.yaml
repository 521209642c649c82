# require_serial: one process sees all changed files, so it reports and fixes each module once. It uses every core itself.
# types: [] lets linked files through, which pre-commit leaves out by default.
- id: tflint-rs
  name: tflint-rs
  description: Check the types of changed Terraform modules and their callers. Built by pre-commit.
  entry: tflint-rs check
  language: rust
  files: &terraform_files \.(tf|tofu|tfvars|hcl|tfbackend|json|ya?ml|csv)$
  types: []
  require_serial: true

- id: tflint-rs-fix
  name: tflint-rs --fix
  description: Check as the tflint-rs hook does, and apply the safe fixes. Built by pre-commit.
  entry: tflint-rs check --fix
  language: rust
  files: *terraform_files
  types: []
  require_serial: true

- id: tflint-rs-system
  name: tflint-rs
  description: Check as the tflint-rs hook does, with the binary that is on PATH.
  entry: tflint-rs check
  language: system
  files: *terraform_files
  types: []
  require_serial: true
