# Hooks for a repository that keeps its own strategies. Each looks at all of them, so none takes file names.
- id: fracta-validate
  name: Validate strategies
  description: Finds errors in contracts, bindings, steps and test cases. Runs no code of a strategy.
  entry: fracta-strategies validate
  language: python
  pass_filenames: false
  always_run: true

- id: fracta-test
  name: Test strategies
  description: Runs every strategy's test cases.
  entry: fracta-strategies test
  language: python
  pass_filenames: false
  always_run: true

- id: fracta-catalogue
  name: Regenerate the strategy catalogue
  description: Rewrites the catalogue's pages. Give it the argument --check to write nothing.
  entry: fracta-strategies catalogue
  language: python
  pass_filenames: false
  always_run: true
