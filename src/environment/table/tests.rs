//! Benchmark files as people save them, against the clean file.

use super::*;
use crate::environment::ValueType;

fn reader(bytes: impl Into<Vec<u8>>) -> Result<TableReader, TableError> {
    let is_known = |name: &str| ["temp", "gain"].contains(&name.to_lowercase().as_str());
    TableReader::new("rig.csv", Box::new(std::io::Cursor::new(bytes.into())), &is_known)
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<(i32, f32)>, TableError> {
    let mut table = reader(bytes)?;
    let column = |name: &str| {
        table.columns().iter().position(|found| found.eq_ignore_ascii_case(name)).unwrap()
    };
    let (temp, gain) = (column("temp"), column("gain"));
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        let value =
            |column, of| row.parse(column, row.text(column), &ValueType::named(of).unwrap());
        rows.push((value(temp, "i32")? as i32, f32::from_bits(value(gain, "float")? as u32)));
    }
    Ok(rows)
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let clean = "temp,gain\n-16,1.5\n1200,1.125\n";
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace(',', " | "),
        clean.replace(',', "    "),
        clean.trim_end().to_owned(),
        clean.replacen('\n', "\n[°C],-\n", 1),
        format!("```csv\n{clean}```\n"),
        format!("\u{feff}{clean}"),
        format!("Rig 7, temp log\ntemp,in degrees\n\n{clean}"),
        "sep=;\ntemp;gain\n-16;1,5\n1.200;1,125\n".to_owned(),
        "temp,gain\n-16,\"1,5\"\n1\u{a0}200,\"1,125\"\n".to_owned(),
        "time, GAIN ,Temp,\n\n0,1.5,\u{2212}16.0,\n,,,\n# paused\n1,1.125E+00,\"1,200\",\n"
            .to_owned(),
        "temp,gain\n0xFFFFFFF0,'1.5\ntemp,gain\n=\"1200\",+1.125\n".to_owned(),
    ];
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect()
    };
    let encoded: [Vec<u8>; 3] =
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), [b"\xb0C\n", clean.as_bytes()].concat()];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(read(bytes).unwrap(), [(-16, 1.5), (1200, 1.125)], "{shown}");
    }
}

#[test]
fn a_list_of_hexadecimal_reads_is_not_a_header() {
    let text = std::io::Cursor::new("temp,status\n1,0 0x400 0x401 0x402 0\n");
    let is_known = |name: &str| name == "temp" || name.starts_with("0x");
    let table = TableReader::new("rig.csv", Box::new(text), &is_known).unwrap();
    assert_eq!(table.columns(), ["temp", "status"]);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    let cases = [
        ("", "rig.csv: the file is empty"),
        ("1,2\n", "rig.csv: no row names an input; the first is `1,2`"),
        ("PK\x03\x04\0\0", "rig.csv: cannot be read: it is not a text file"),
        ("temp,gain,temp\n", "rig.csv, row 1: two columns are headed `temp`"),
        ("temp,gain\n1,1,5\n", "rig.csv, row 2, column 3: there are 3 cells under 2 headings"),
        ("t\r\ntemp,gain\r\n\r\n1,x", "rig.csv, row 4, column 2 (`gain`): `x` is not a number"),
        ("temp,gain\n1.5,1\n", "rig.csv, row 2, column 1 (`temp`): `1.5` is not a whole number"),
        (
            "temp,gain\n2147483648,1\n",
            "rig.csv, row 2, column 1 (`temp`): 2147483648 does not fit the type i32",
        ),
        (
            "temp;gain\n1;1,234\n",
            "rig.csv, row 2, column 2 (`gain`): `1,234` could have a fraction or a thousands separator",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(read(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_cell_can_be_a_range() {
    let mut table = reader("temp,gain\n-2..0x10,1 2  3\n").unwrap();
    let (row, of) = (table.next_row().unwrap().unwrap(), ValueType::named("i8").unwrap());
    assert_eq!(row.range(0, &of).unwrap(), Some([0xfe, 16]));
    assert_eq!(row.range(1, &of).unwrap(), None);
}

#[test]
fn names_never_become_formulas_and_read_back() {
    let names =
        ["temp", "=cmd|'/c calc'!A1", "+x", "-x", "@SUM(A1)", "'q", "a;=1", "b,\"c\"", "@cycles"];
    let texts = names.map(str::to_owned).to_vec();
    let mut row = texts.clone();
    row[0] = "-1 -2".to_owned();
    let csv = Table { columns: texts, rows: vec![row.clone()] }.to_csv();
    let mut plain = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_slice());
    let cells: Vec<String> = plain.deserialize::<Vec<String>>().flat_map(Result::unwrap).collect();
    let active: Vec<&String> =
        cells.iter().filter(|cell| cell.starts_with(['=', '+', '-', '@'])).collect();
    assert_eq!(active, ["@cycles", "-1 -2"]);
    let mut table = reader(csv).unwrap();
    assert_eq!(table.columns(), names);
    let read = table.next_row().unwrap().unwrap();
    assert_eq!((0..names.len()).map(|column| read.text(column)).collect::<Vec<_>>(), row);
}

#[test]
fn every_value_reads_back_to_its_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ValueType::NAMES {
        let of = ValueType::named(name).unwrap();
        for _ in 0..5000 {
            let run = u64::MAX << random.u8(..64);
            let raw = [random.u64(..), run, !run, run >> 1, run | random.u64(..)]
                [random.usize(..5)]
                >> (64 - of.bits);
            let text = of.print(raw);
            let plain = numbers::plain(&text, numbers::DecimalMark::ProbablyPoint, of.is_real())
                .ok()
                .unwrap();
            assert_eq!(of.parse(&plain).unwrap(), raw, "{text} as {name}");
        }
    }
}

#[test]
fn a_file_with_no_line_ends_is_refused() {
    let endless = TableReader::new("rig.csv", Box::new(std::io::repeat(b'1')), &|_| true);
    assert!(endless.err().unwrap().to_string().contains("a row is longer than"));
}
