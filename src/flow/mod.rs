//! Control-flow graphs, loops and distances.
