"""A watch's pages: `settings` starts and changes one, and `overview` shows it, with the plots that `plots` lays out."""
