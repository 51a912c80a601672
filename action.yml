name: Blindcheck gate
description: Pass only if a record holds for your LLM judge and its criteria were met.
branding:
  icon: check-circle
  color: green

inputs:
  judge:
    description: The judge file that you are about to rely on.
    required: true
  record:
    description: The signed record. Give this or `server`.
  questions:
    description: The questions that alone decide, one to a line. By default, all do.
  signer:
    description: Accept only a record signed with this public key.
  max-age:
    description: How many days old a downloaded record's status may be. By default, 90.
  server:
    description: A server's address. Without `record` it decides, and with `record` it says whether the judge has moved.
  token:
    description: An API token for that server. Take it from a secret.
  project:
    description: The id of the one project in which the server is to look.

outputs:
  result:
    description: The gate's result, such as passed, not_met or inconclusive.
    value: ${{ steps.gate.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install Blindcheck
      shell: bash
      env:
        SOURCE: ${{ github.action_path }}
      run: |
        python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Blindcheck needs Python 3.11 or newer.")'
        python3 -I -m venv "$RUNNER_TEMP/blindcheck"
        "$RUNNER_TEMP/blindcheck/bin/pip" install --quiet --constraint "$SOURCE/requirements.txt" "$SOURCE"

    - name: Run the gate
      id: gate
      shell: bash
      env:
        JUDGE: ${{ inputs.judge }}
        RECORD: ${{ inputs.record }}
        QUESTIONS: ${{ inputs.questions }}
        SIGNER: ${{ inputs.signer }}
        MAX_AGE: ${{ inputs.max-age }}
        SERVER: ${{ inputs.server }}
        TOKEN: ${{ inputs.token }}
        PROJECT: ${{ inputs.project }}
      run: |
        options=("--judge=$JUDGE" "--summary=$GITHUB_STEP_SUMMARY")
        while read -r name; do
          if [[ -n $name ]]; then options+=("--question=$name"); fi
        done <<<"$QUESTIONS"
        if [[ -n $SIGNER ]]; then options+=("--signer=$SIGNER"); fi
        if [[ -n $MAX_AGE ]]; then options+=("--max-age=$MAX_AGE"); fi
        if [[ -n $PROJECT ]]; then options+=("--project=$PROJECT"); fi
        if [[ -n $TOKEN ]]; then export BLINDCHECK_TOKEN=$TOKEN; fi
        if [[ -n $RECORD ]]; then
          options+=(-- "$RECORD")
          if [[ -n $SERVER ]]; then export BLINDCHECK_SERVER=$SERVER; fi
        elif [[ -n $SERVER ]]; then
          options+=("--server=$SERVER")
        fi

        python="$RUNNER_TEMP/blindcheck/bin/python"
        code=0
        decision=$("$python" -P -m blindcheck gate --json "${options[@]}") || code=$?
        if [[ -n $decision ]]; then
          # A record's text must not be taken for a workflow command.
          pause=$("$python" -I -c 'import secrets; print(secrets.token_hex())')
          printf '::stop-commands::%s\n%s\n::%s::\n' "$pause" "$decision" "$pause"
          "$python" -I -c 'import json, sys; print("result=" + json.load(sys.stdin)["result"])' <<<"$decision" >>"$GITHUB_OUTPUT"
        fi
        exit "$code"
