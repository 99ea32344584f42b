//! Test suites in the exchange format of Test-Comp.

use super::File;
use super::subject::file_name;
use crate::analysis::reach::Test;
use crate::environment::ValueType;
use crate::scenario::Scenario;

const FOLDER: &str = "test-suite";

fn document(kind: &str, attributes: &str, children: impl Iterator<Item = String>) -> String {
    let children: String =
        children.flat_map(|child| ["  ".to_owned(), child, "\n".to_owned()]).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {kind} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {kind} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{kind}-1.1.dtd\">\n\
         <{kind}{attributes}>\n{children}</{kind}>\n"
    )
}

fn element(name: &str, text: &str) -> String {
    let text =
        super::printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<{name}>{text}</{name}>")
}

fn input((of, raw): &(ValueType, u64)) -> String {
    // C has no constant for a NaN's payload.
    let text = of.print(*raw);
    element("input", text.split('(').next().unwrap_or_default())
}

/// `goal` is the function whose call the tests cover; without one they cover branches.
pub(super) fn suite(scenario: &Scenario, tests: &[Test], goal: Option<&str>) -> Vec<File> {
    let (image, entry) = (&scenario.image, scenario.image.describe(scenario.entry));
    let edges = goal.map_or("@DECISIONEDGE".to_owned(), |goal| format!("@CALL({goal})"));
    let source = image.line_at(scenario.entry).map(|line| line.file.to_string());
    let source = source.unwrap_or_else(|| image.path().to_string_lossy().into_owned());
    let metadata = [
        ("sourcecodelang", "C"),
        ("producer", concat!("thumbscrew ", env!("CARGO_PKG_VERSION"))),
        ("specification", &format!("COVER( init({entry}()), FQL(COVER EDGES({edges})) )")),
        ("programfile", file_name(&source)),
        // We never see the source, and the same question must give the same bytes.
        ("programhash", ""),
        ("entryfunction", &entry),
        ("architecture", "32bit"),
        ("creationtime", ""),
    ];
    let metadata = metadata.into_iter().map(|(name, text)| element(name, text));
    let mut files =
        vec![File::new(format!("{FOLDER}/metadata.xml"), document("test-metadata", "", metadata))];
    let covers = if goal.is_some() { " coversError=\"true\"" } else { "" };
    files.extend(tests.iter().zip(1..).map(|(test, number)| {
        let text = document("testcase", covers, test.vector.iter().map(input));
        File::new(format!("{FOLDER}/test-{number:04}.xml"), text)
    }));
    files
}
