name: tflint-rs
description: Check Terraform for type errors and lossy conversions, without terraform init.

inputs:
  paths:
    description: Directories and files to check, one on each line.
    default: .
  format:
    description: The output format. With github, findings become annotations.
    default: github
  output-file:
    description: Write the report to this file.
    default: ""
  args:
    description: More flags for `tflint-rs check`, separated by white space. Quotes have no meaning here.
    default: ""
  working-directory:
    description: The directory to run in.
    default: .
  install:
    description: Whether to build tflint-rs with the runner's cargo. With false, it must be on PATH.
    default: "true"

# Inputs reach the scripts only through env, so that no input can become shell code.
runs:
  using: composite
  steps:
    - name: Hash the sources
      id: sources
      if: inputs.install == 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock src crates rules -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)
        echo "key=tflint-rs-$RUNNER_OS-${ImageOS:-any}-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/tflint-rs/bin" >> "$GITHUB_PATH"

    - name: Restore the binary
      id: cache
      if: inputs.install == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tflint-rs
        key: ${{ steps.sources.outputs.key }}

    - name: Build the binary
      if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Away from the checkout, whose own toolchain file or cargo settings must not apply.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/tflint-rs"

    # Saved now, since a job that fails on a finding saves no cache at its end.
    - name: Save the binary
      if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tflint-rs
        key: ${{ steps.sources.outputs.key }}

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        read -r -a flags <<< "${INPUT_ARGS//$'\n'/ }"
        if [ -n "$INPUT_OUTPUT_FILE" ]; then flags+=("--output-file=$INPUT_OUTPUT_FILE"); fi
        paths=()
        while read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$INPUT_PATHS"
        tflint-rs check "--format=$INPUT_FORMAT" "${flags[@]}" -- "${paths[@]}"
