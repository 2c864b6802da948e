- id: hearth-validate
  name: Validate Heat templates
  description: Checks every Heat template in the repository. Give folders or templates in args to check only those.
  language: golang
  entry: hearth validate
  args: [.]
  # An edit to one file can break another that nests it, and most YAML files are not templates.
  pass_filenames: false
  files: \.(ya?ml|json|template|env)$
