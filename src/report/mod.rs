//! Text, JSON and HTML.
