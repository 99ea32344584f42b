//! Entries whose loops no counter limits. Each is all that its entry does, so that no slack hides a fault.

use super::generate::Writer;

pub fn add_one(w: &mut Writer) {
    w.entry.clear();
    let add = [scan, scan, settle, floats][w.rng.usize(..4)];
    add(w);
}

/// Two strings that always end, though any of their characters may be any.
fn scan(w: &mut Writer) {
    let of = w.pick(&["char", "char", "uint16_t", "uint32_t"]);
    for name in ["line", "reply"] {
        let size = w.rng.u32(6..90);
        w.globals.push(format!("volatile {of} {name}[{size}];"));
        w.startup.push(format!(
            "ATOMIC(for (int i = 0; i < {size}; i++) {name}[i] = IN() | 1; \
             {name}[IN() & 1 ? {size} - 1 : 4 + IN() % ({size} - 4)] = 0);"
        ));
    }
    w.globals.push(format!(
        "volatile {of} copied[90], *volatile cursor;\n\
         CALLED int length(volatile {of} *text) {{ int n = 0; while (text[n]) n++; return n; }}"
    ));
    let choices = [
        "sink = length(line); sink = length(reply);".to_owned(),
        "sink = length((IN() & 1 ? line : reply) + (IN() & 3));".to_owned(),
        "for (cursor = line; *cursor; cursor++) sink = 1;".to_owned(),
        "for (int i = 0; (copied[i] = reply[i]); i++) {}".to_owned(),
        "for (int i = 0; line[i] && reply[i]; i++) sink = 2;".to_owned(),
        "for (int i = 0; line[i]; i++) if (i > 4) sink = line[i - 5];".to_owned(),
        "for (int i = 0; reply[i]; i++) if (i < 4) sink = line[i];".to_owned(),
        "int i = 0; while (line[i] > 40) i++; while (line[i]) i++; sink = i;".to_owned(),
        format!("volatile {of} *p = line; for (int i = 0; p[i]; i++) if (i == 2) p = reply;"),
        format!("for (volatile {of} *p = line; *p; p++) if (*p == 3) sink = length(reply);"),
    ];
    w.entry.push(format!("{{ {} }}", choices[w.rng.usize(..choices.len())]));
}

fn settle(w: &mut Writer) {
    let (of, by) = (w.pick(&["uint32_t", "int32_t", "uint64_t"]), w.rng.u32(1..4));
    let (test, step) = match w.rng.u8(..4) {
        0 => ("x".to_owned(), format!("x /= {}", by + 1)),
        1 => ("x > 0".to_owned(), format!("x >>= {by}")),
        2 => (format!("x >> {}", w.rng.u8(..8)), format!("x = (uint32_t)x << {by}")),
        _ => ("x".to_owned(), format!("x = (uint32_t)x >> (1 + (x & {by}))")),
    };
    w.entry.push(format!("{{ {of} x = IN() << 24 | IN(); for (; {test}; {step}) work(2); }}"));
}

/// A chain of soft-float operations, in which subnormals come and go.
fn floats(w: &mut Writer) {
    let mut chain = "union { uint32_t bits; float value; } in = { (IN() & 255) << (IN() & 31) }; \
                     float f = in.value; double d = f;"
        .to_owned();
    for _ in 0..w.rng.u8(2..5) {
        let (single, double) = (
            w.pick(&["1e-30f", "3e-39f", "1.5f", "1e30f", "f", "(float)(int)IN()"]),
            w.pick(&["1e-290", "1e-270", "3e-310", "1.5", "1e300", "d", "f"]),
        );
        let operator = w.pick(&["*", "*", "/", "-"]);
        chain += &match w.rng.u8(..6) {
            0 => format!("f = f {operator} {single};"),
            1 => "f = d;".to_owned(),
            2 => format!("if (IN() & 1) d = {double};"),
            _ => format!("d = d {operator} {double};"),
        };
    }
    w.globals.push("volatile double product;".into());
    w.entry.push(format!("{{ {chain} product = d * 1.3 + f * 1.3f; }}"));
}
