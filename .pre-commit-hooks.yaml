- id: recheck
  name: recheck
  description: Regenerates the FileCheck assertions of generated LLVM tests.
  entry: recheck --update-only --force-exclude
  # Your own args replace these, so end them with -- too.
  args: ['--']
  language: rust
  types: [file]
  # recheck uses every core by itself.
  require_serial: true

- id: recheck-check
  name: recheck (check)
  description: Reports generated LLVM tests whose FileCheck assertions are stale.
  entry: recheck --update-only --force-exclude --check
  args: ['--']
  language: rust
  types: [file]
  require_serial: true
