- id: retro
  name: Retrogate's ledgers and result files
  entry: retro hook run
  language: python
  pass_filenames: false
  always_run: true
