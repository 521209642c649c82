#!/bin/sh
# Rewrites data/*.bin for the releases that data/providers.tf pins. Needs terraform, tofu and cargo.
set -eu
crate=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/terraform" "$work/tofu"

cp "$crate/data/providers.tf" "$work/terraform"
terraform -chdir="$work/terraform" init -backend=false -input=false

# The provider inside Terraform is taken from OpenTofu, where it has the same schemas under the MPL.
echo 'resource "terraform_data" "any" {}' >"$work/tofu/main.tf"

for tool in terraform tofu; do
    "$tool" -chdir="$work/$tool" providers schema -json >"$work/schema.json"
    "$tool" -chdir="$work/$tool" version -json >"$work/version.json"
    cargo run --quiet --manifest-path "$crate/Cargo.toml" --example pack -- "$work/schema.json" "$work/version.json"
done
