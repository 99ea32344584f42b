//! `report.html`, as headless Chromium shows it.

use serde_json::{Value, json};

use crate::support::Bench;

/// Opens the report, runs `probe` (the body of a function) after its script, and gives the result.
pub fn in_browser(bench: &Bench, report: &str, probe: &str) -> Value {
    let harness = format!(
        "<script>
        const all = selector => [...document.querySelectorAll(selector)];
        const texts = selector => all(selector).map(node => node.textContent);
        const result = JSON.stringify((() => {{ {probe} }})());
        document.documentElement.textContent = 'RESULT ' + [...new TextEncoder().encode(result)].join(' ') + ' END';
        </script>"
    );
    bench.write("probed.html", bench.read(report) + &harness);
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
                 --user-data-dir=chromium --window-size=1280,900 --dump-dom probed.html";
    let dump = bench.program("chromium", flags).output().expect("run tools/setup").stdout;
    let dump = String::from_utf8_lossy(&dump);
    let codes = dump
        .split_once("RESULT ")
        .and_then(|(_, rest)| rest.split_once(" END"))
        .expect("Chromium ran")
        .0;
    let bytes: Result<Vec<u8>, _> = codes.split(' ').map(str::parse).collect();
    serde_json::from_slice(&bytes.expect("the probe threw no exception")).unwrap()
}

#[test]
fn a_worst_case_adds_up_sorts_and_keeps_names_as_text() {
    let bench = Bench::new();
    let source = r#"
        volatile int sink; /* </td><img src=x> */
        __attribute__((noipa)) void inner(int n) __asm__("\"<img src=x>\"");
        void inner(int n) { for (n &= 7; n; n--) sink++; /* </script><img src=x> */ }
        __attribute__((noipa)) void outer(int n) { inner(n); sink = 0; }
        int main(void) { for (;;) outer(sink); }"#;
    bench.compile("odd", source, "");
    let found = bench.json("wcet odd.elf outer --target cortex-m0 --out result");
    let probe = "
        const sum = list => list.reduce((total, text) => total + Number(text), 0);
        const table = all('table.sortable').find(table => table.tHead.textContent.includes('Function'));
        const names = () => [...table.tBodies[0].rows].map(row => row.lastChild.textContent);
        const byCycles = names();
        table.querySelector('th').click();
        table.querySelector('th').click();
        const [root, callee] = all('.flame > svg');
        callee.dispatchEvent(new Event('click'));
        return {
            listed: sum(texts('.listing .heat')),
            root: root.querySelector('text').textContent,
            zoomed: Math.round(parseFloat(callee.getAttribute('width'))),
            byCycles,
            reversed: names(),
            source: texts('.listing .source').some(text => text.includes('/* <' + '/script><img src=x> */')),
            foreign: all('img, link, [src], [href]').length,
        };";
    let cycles = &found["worst_cycles"];
    let expected = json!({
        "listed": cycles,
        "root": format!("outer ({cycles})"),
        "zoomed": 100,
        "byCycles": ["<img src=x>", "outer"],
        "reversed": ["outer", "<img src=x>"],
        "source": true,
        "foreign": 0,
    });
    assert_eq!(in_browser(&bench, "result/report.html", probe), expected);
}

#[test]
fn ten_thousand_iterations_stay_small_and_can_be_read_one_by_one() {
    let bench = Bench::new();
    let rows: String = (0..10_000).map(|row| format!("{}\n", 16 + row % 13)).collect();
    bench.write("rig.csv", format!("temp\n{rows}"));
    bench.write(
        "env.yaml",
        "inputs: {temp: {at: 0x40012440}}\noutputs: {heater: {at: 0x48000014, bits: 0}}",
    );
    let ran = bench.json(
        "replay thermostat.elf control_step rig.csv --env env.yaml --target cortex-m0 --out result",
    );
    assert!(bench.read("result/report.html").len() < 1 << 20);
    let probe = "
        const area = all('.area')[0], box = area.getBoundingClientRect();
        const send = (type, share) =>
            area.dispatchEvent(new PointerEvent(type, { bubbles: true, clientX: box.left + share * box.width }));
        send('pointerdown', 0.5);
        send('pointerup', 0.51);
        send('pointermove', 0.5);
        return { ends: texts('.ends span').map(Number), read: texts('.plot output').map(Number), nodes: all('*').length };";
    let seen = in_browser(&bench, "result/report.html", probe);
    let numbers = |key: &str| -> Vec<u64> { serde_json::from_value(seen[key].clone()).unwrap() };
    let ([first, last], [temp, _, cycles, iteration]) =
        (numbers("ends").try_into().unwrap(), numbers("read").try_into().unwrap());
    assert!(last - first < 120 && (first..=last).contains(&iteration), "{seen}");
    assert_eq!(
        (temp, &json!(cycles)),
        (16 + (iteration - 1) % 13, &ran["iterations"][iteration as usize - 1])
    );
    assert!(seen["nodes"].as_u64().unwrap() < 5000);
}
