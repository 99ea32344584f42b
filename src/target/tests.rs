use super::*;

#[test]
fn every_built_in_target_loads() {
    let failures = Target::builtin_names().into_iter().filter_map(|name| Target::load(name).err());
    assert_eq!(failures.map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0]);
}
