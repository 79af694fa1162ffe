site_name: gazecast
use_directory_urls: false
theme: readthedocs
strict: true
markdown_extensions: [tables]
plugins:
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false}
            show_source: false
            show_root_heading: true
            show_signature_annotations: true
            separate_signature: true
