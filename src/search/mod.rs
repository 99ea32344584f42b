//! One iteration: bounding, symbolic exploration and climbing.
