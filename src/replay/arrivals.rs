//! What a run of the whole system is given, and its file: when each exception is requested, what memory
//! holds at first, and what each handler reads.

use crate::environment::{Table, TableError, TableReader, ValueType};
use crate::image::{Address, Scalar};
use crate::problem::{Cell, Port, Problem, Stimulus, constant};
use crate::timing::Cycles;
use crate::value::Words;
use std::collections::BTreeMap;
use std::path::Path;

const COLUMNS: [&str; 6] = ["event", "cycle", "exception", "address", "mask", "value"];
const EXCEPTIONS: std::ops::Range<u64> = 2..512;

#[derive(Clone, Debug, Default)]
pub struct Arrivals {
    /// The word, the bits of it that are set, and their values.
    pub(super) stores: Vec<(Address, u32, u32)>,
    /// What an exception's handler reads from a register, in turn: for the request at one cycle, or for any.
    pub(super) reads: BTreeMap<(u16, Option<Cycles>, Address), Vec<u32>>,
    /// In order of time.
    pub requests: Vec<(Cycles, u16)>,
    pub end: Cycles,
    /// The run ends earlier if the instruction at the first address stores to the second.
    pub ends_at: Option<(Address, Address)>,
}

impl Arrivals {
    /// Takes in the state that an input needs and, for the handlers of `exceptions`, what it reads.
    pub fn add_input(&mut self, problem: &Problem, stimulus: &Stimulus, exceptions: &[u16]) {
        let mut reads = BTreeMap::<Address, Vec<u32>>::new();
        for (port, values) in &stimulus.reads {
            if let Port::Register(register) = *port {
                reads.insert(register, values.clone());
            }
        }
        for id in stimulus
            .values
            .keys()
            .chain(&problem.declared)
            .copied()
            .collect::<std::collections::BTreeSet<_>>()
        {
            let (input, value) =
                (problem.input(id), constant(&mut Words, problem.value(id, stimulus)));
            for part in input.place.parts() {
                match part.cell {
                    Cell::Memory(word) => {
                        self.stores.push((word, part.mask(), input.lay(&mut Words, part, 0, value)))
                    }
                    Cell::Device(word) => {
                        let read = reads.entry(word).or_insert_with(|| vec![0]);
                        read.iter_mut()
                            .for_each(|it| *it = input.lay(&mut Words, part, *it, value));
                    }
                    _ => {}
                }
            }
        }
        for &exception in exceptions {
            self.reads.extend(
                reads
                    .iter()
                    .map(|(&register, values)| ((exception, None, register), values.clone())),
            );
        }
    }

    /// Adds a request that is no earlier than the others, with what its handler reads.
    pub fn add_request(&mut self, at: Cycles, exception: u16, reads: &BTreeMap<Address, u32>) {
        self.requests.push((at, exception));
        self.reads
            .extend(reads.iter().map(|(&it, &value)| ((exception, Some(at), it), vec![value])));
    }

    pub fn table(&self) -> Table {
        let row = |event: &str, numbers: [Option<u64>; 5]| {
            let cell = |(index, number): (usize, Option<u64>)| match number {
                Some(number) if index < 2 => number.to_string(),
                Some(number) => format!("{number:#010x}"),
                None => String::new(),
            };
            [event.to_owned()]
                .into_iter()
                .chain(numbers.into_iter().enumerate().map(cell))
                .collect()
        };
        let word = |word: u32| Some(u64::from(word));
        let stores = self.stores.iter().map(|&(at, mask, value)| {
            row("store", [None, None, word(at.0), word(mask), word(value)])
        });
        let reads = self.reads.iter().flat_map(|(&(exception, cycle, at), values)| {
            values.iter().map(move |&value| {
                row(
                    "read",
                    [cycle.map(|it| it.0), Some(exception.into()), word(at.0), None, word(value)],
                )
            })
        });
        let requests = self.requests.iter().map(|&(at, exception)| {
            row("request", [Some(at.0), Some(exception.into()), None, None, None])
        });
        let end = row("end", [Some(self.end.0), None, None, None, None]);
        Table {
            columns: COLUMNS.map(str::to_owned).into(),
            rows: stores.chain(reads).chain(requests).chain([end]).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, TableError> {
        let is = |name: &str, column: &str| name.eq_ignore_ascii_case(column);
        let mut table =
            TableReader::open(path, &|name| COLUMNS.iter().any(|column| is(name, column)))?;
        let fix = "give the arrivals.csv that `schedule --out` wrote";
        let mut columns = [0; 6];
        for (place, column) in columns.iter_mut().zip(COLUMNS) {
            let found = table.columns().iter().position(|name| is(name, column));
            *place =
                found.ok_or_else(|| table.error(format!("there is no column `{column}`"), fix))?;
        }
        let ([event, cycle, exception, address, mask, value], mut this) =
            (columns, Self::default());
        while let Some(row) = table.next_row()? {
            let number = |column, bits| {
                row.parse(column, row.text(column), &ValueType::new(Scalar::Unsigned, bits))
            };
            let word = |column| number(column, 32).map(|it| it as u32);
            let exception = || match number(exception, 16)? {
                number if EXCEPTIONS.contains(&number) => Ok(number as u16),
                _ => Err(row.error(
                    exception,
                    "there is no such exception",
                    "give 15 for SysTick, or 16 more than an IRQ number",
                )),
            };
            match row.text(event).to_lowercase().as_str() {
                "store" => {
                    this.stores.push((Address(word(address)?).word(), word(mask)?, word(value)?))
                }
                "read" => {
                    let request = (!row.text(cycle).is_empty()).then(|| number(cycle, 32));
                    let key =
                        (exception()?, request.transpose()?.map(Cycles), Address(word(address)?));
                    this.reads.entry(key).or_default().push(word(value)?)
                }
                "request" => this.requests.push((Cycles(number(cycle, 32)?), exception()?)),
                "end" => this.end = Cycles(number(cycle, 32)?),
                _ => {
                    return Err(row.error(
                        event,
                        "there is no such event",
                        "write store, read, request or end",
                    ));
                }
            }
        }
        this.requests.sort_unstable();
        if this.end.0 == 0 {
            Err(table.error("no row says when the run ends", "add a row `end,CYCLE`"))
        } else {
            Ok(this)
        }
    }
}
