"""Practice on a pilot's settled items: `offers` is the lead's side, and `desk`, `cards` and `views` the annotator's."""
