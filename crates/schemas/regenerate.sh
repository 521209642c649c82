#!/bin/sh
# Rewrites data/*.bin for the releases that data/releases.txt lists. Needs terraform, tofu and cargo.
set -eu
crate=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/schemas"

# A configuration can use only one release of a provider, and the largest take a gigabyte each.
grep -v '^#' "$crate/data/releases.txt" | while read -r source version; do
    name=${source##*/}
    mkdir "$work/root"
    cat >"$work/root/main.tf" <<END
terraform {
  required_providers {
    $name = { source = "$source", version = "$version" }
  }
}
END
    terraform -chdir="$work/root" init -backend=false -input=false </dev/null
    terraform -chdir="$work/root" providers schema -json >"$work/schemas/$name-$version.json" </dev/null
    rm -rf "$work/root"
done

# The provider inside Terraform is taken from OpenTofu, where it has the same schemas under the MPL.
mkdir "$work/root"
echo 'resource "terraform_data" "any" {}' >"$work/root/main.tf"
tofu -chdir="$work/root" providers schema -json >"$work/schemas/terraform.json"

# The order of the files decides the order of the records.
export LC_ALL=C
cargo run --quiet --manifest-path "$crate/Cargo.toml" --example pack -- "$work"/schemas/*.json
