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
  fetch:
    description: Whether to fetch remote modules and provider schemas first, and cache them. It needs terraform or tofu on PATH, and starts provider programs.
    default: "true"
  fetch-args:
    description: More flags for `tflint-rs fetch`, separated by white space.
    default: ""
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
      uses: actions/cache/restore@v6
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
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/tflint-rs
        key: ${{ steps.sources.outputs.key }}

    # Each week starts empty, so that a range of versions never stays long at an old release.
    - name: Name the cache of downloads
      id: downloads
      if: inputs.fetch == 'true'
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        scope=$(printf '%s\n' "$INPUT_DIRECTORY" "$INPUT_PATHS" | git hash-object --stdin)
        directory=${TFLINT_RS_CACHE_DIR:-$RUNNER_TEMP/tflint-rs-cache}
        echo "prefix=tflint-rs-fetch-$RUNNER_OS-$(date -u +%G-%V)-$scope-" >> "$GITHUB_OUTPUT"
        echo "directory=$directory" >> "$GITHUB_OUTPUT"
        echo "TFLINT_RS_CACHE_DIR=$directory" >> "$GITHUB_ENV"

    - name: Restore the downloads
      id: restored
      if: inputs.fetch == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.downloads.outputs.directory }}
        key: ${{ steps.downloads.outputs.prefix }}
        restore-keys: ${{ steps.downloads.outputs.prefix }}

    - name: Fetch
      id: fetch
      if: inputs.fetch == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.fetch-args }}
        KEY_PREFIX: ${{ steps.downloads.outputs.prefix }}
      run: |
        read -r -a flags <<< "${INPUT_ARGS//$'\n'/ }"
        paths=()
        while read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$INPUT_PATHS"
        tflint-rs fetch "${flags[@]}" -- "${paths[@]}" ||
          echo "::warning title=tflint-rs::Not everything could be fetched, so less is checked. The log of the step Fetch says why."
        # The key follows the contents, so a cache that has not changed is not saved again.
        if cd "$TFLINT_RS_CACHE_DIR" 2> /dev/null; then
          contents=$(find . -type f -path '*/answers/*' -exec cksum {} + | LC_ALL=C sort | git hash-object --stdin)
          echo "key=$KEY_PREFIX$contents" >> "$GITHUB_OUTPUT"
        fi

    - name: Save the downloads
      if: steps.fetch.outputs.key != '' && steps.fetch.outputs.key != steps.restored.outputs.cache-matched-key
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.downloads.outputs.directory }}
        key: ${{ steps.fetch.outputs.key }}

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
