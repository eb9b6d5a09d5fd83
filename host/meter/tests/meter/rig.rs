//! Runs a component's `run`, as it is or metered.

use std::sync::LazyLock;

use tolmach_meter::{INTERFACE, Options, Traps, meter};
use wasmtime::{
    Config, Engine, OptLevel, ResourceLimiter, Store, StoreContextMut, Trap, bail,
    component::{Component, Linker, Val},
};

pub const MIB: u64 = 1 << 20;
pub const MEMORY_BYTES: u64 = 16 * MIB;
/// Metered code that burns this many times its limit has escaped.
const MAX_SLACK: u64 = 60;
/// What sealed code may burn whatever the limit, with the meter's own instructions.
const SEALED_FUEL: u64 = 20_000_000_000;

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    Engine::new(Config::new().consume_fuel(true).cranelift_opt_level(OptLevel::None).concurrency_support(false))
        .unwrap()
});

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Returned(u32),
    Trapped(Trap),
    /// By the guard, for this reason.
    Stopped(String),
}

#[derive(Debug, Default)]
pub struct Seen {
    /// The arguments of its calls to `note`.
    pub notes: Vec<u32>,
    pub reports: u64,
    pub reported_fuel: u64,
    /// As wasmtime counts it.
    pub real_fuel: u64,
    /// What its memories and tables really hold.
    pub real_bytes: u64,
    /// What it last said that they hold.
    pub reported_bytes: u64,
    grown: i64,
}

pub fn metered(text: &str, traps: Traps) -> Vec<u8> {
    meter(&wat::parse_str(text).unwrap(), Options { memory_bytes: MEMORY_BYTES, traps }).unwrap()
}

/// On wasmtime's own fuel.
pub fn run_plain(text: &str, fuel: u64) -> (End, Seen) {
    run(&wat::parse_str(text).unwrap(), fuel, fuel)
}

pub fn run_metered(text: &str, traps: Traps, fuel: u64) -> (End, Seen) {
    run(&metered(text, traps), fuel, fuel * MAX_SLACK)
}

/// For code that never gets to report.
pub fn run_sealed(text: &str) -> (End, Seen) {
    run(&metered(text, Traps::Fatal), u64::MAX, SEALED_FUEL)
}

fn run(component: &[u8], max_reported_fuel: u64, max_real_fuel: u64) -> (End, Seen) {
    let component = Component::new(&ENGINE, component).unwrap();
    let mut store = Store::new(&ENGINE, Seen::default());
    store.set_fuel(max_real_fuel).unwrap();
    store.limiter(|seen| seen);
    let result = linker(max_reported_fuel).instantiate(&mut store, &component).and_then(|instance| {
        let run = instance.get_typed_func::<(&str,), (u32,)>(&mut store, "run").unwrap();
        run.call(&mut store, ("text",))
    });
    let end = match result {
        Ok((value,)) => End::Returned(value),
        Err(error) => error
            .downcast_ref()
            .map_or_else(|| End::Stopped(error.root_cause().to_string()), |trap| End::Trapped(*trap)),
    };
    store.data_mut().real_fuel = max_real_fuel - store.get_fuel().unwrap();
    (end, store.into_data())
}

fn linker(max_fuel: u64) -> Linker<Seen> {
    let note = |mut store: StoreContextMut<Seen>, (value,): (u32,)| {
        store.data_mut().notes.push(value);
        Ok(())
    };
    let report = move |mut store: StoreContextMut<Seen>, (fuel, grown, initial): (u64, i64, u64)| {
        let seen = store.data_mut();
        seen.reports += 1;
        seen.reported_fuel += fuel;
        seen.grown += grown;
        seen.reported_bytes = initial.strict_add_signed(seen.grown);
        match MEMORY_BYTES.checked_sub(seen.reported_bytes) {
            _ if seen.reported_fuel > max_fuel => bail!("fuel"),
            None => bail!("memory"),
            Some(room) => Ok((room,)),
        }
    };
    let mut linker = Linker::new(&ENGINE);
    linker.root().func_wrap("note", note).unwrap();
    let mut guard = linker.instance(INTERFACE).unwrap();
    guard.func_wrap("report", report).unwrap();
    guard
        .func_new("stop", |_, _, arguments, _| match arguments {
            [Val::Enum(reason)] => bail!("{reason}"),
            _ => unreachable!(),
        })
        .unwrap();
    linker
}

impl Seen {
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> wasmtime::Result<bool> {
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        self.real_bytes += if fits { ((desired - current) * unit) as u64 } else { 0 };
        Ok(fits)
    }
}

impl ResourceLimiter for Seen {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, 8)
    }
}

/// A component whose parts a test may replace. As it stands, `run` gives 0.
#[derive(Clone, Default)]
pub struct Parts<'a> {
    /// More of the component.
    pub outer: &'a str,
    /// More of the core module, which has `$note`, `$new`, `$drop` and a memory of one page.
    pub module: &'a str,
    pub realloc: &'a str,
    pub run: &'a str,
    pub post_return: &'a str,
    pub destructor: &'a str,
}

impl Parts<'_> {
    pub fn text(&self) -> String {
        let Self { outer, module, realloc, run, post_return, destructor } = self;
        format!(
            r#"(component
              (import "note" (func $note (param "value" u32)))
              {outer}
              (core module $cleaner (func (export "destroy") (param i32) {destructor}))
              (core instance $cleaner (instantiate $cleaner))
              (type $thing (resource (rep i32) (dtor (core func $cleaner "destroy"))))
              (core func $note (canon lower (func $note)))
              (core func $new (canon resource.new $thing))
              (core func $drop (canon resource.drop $thing))
              (core module $main
                (import "host" "note" (func $note (param i32)))
                (import "host" "new" (func $new (param i32) (result i32)))
                (import "host" "drop" (func $drop (param i32)))
                (memory (export "memory") 1)
                {module}
                (func $realloc (export "realloc") (param i32 i32 i32 i32) (result i32) {realloc} i32.const 0)
                (func (export "run") (param i32 i32) (result i32) {run} i32.const 0)
                (func (export "post-return") (param i32) {post_return}))
              (core instance $main (instantiate $main
                (with "host" (instance (export "note" (func $note)) (export "new" (func $new)) (export "drop" (func $drop))))))
              (func (export "run") (param "text" string) (result u32)
                (canon lift (core func $main "run") (memory (core memory $main "memory"))
                  (realloc (core func $main "realloc")) (post-return (core func $main "post-return")))))"#
        )
    }
}

/// A component in which one part runs this many instances of another, in turn.
pub fn composed(inner: &str, count: usize) -> String {
    let inner = inner.replacen("(component", "(component $inner", 1);
    let each = |write: fn(usize) -> String| (0..count).map(write).collect::<String>();
    let instances = each(|at| format!(r#"(instance $part{at} (instantiate $inner (with "note" (func $note))))"#));
    let arguments = each(|at| format!(r#"(with "part{at}" (func $part{at} "run"))"#));
    let lowered = each(|at| {
        format!(
            r#"(import "part{at}" (func $part{at} (param "text" string) (result u32)))
               (core func $run{at} (canon lower (func $part{at}) (memory (core memory $heap "memory"))))"#
        )
    });
    let imports = each(|at| format!(r#"(import "parts" "{at}" (func $run{at} (param i32 i32) (result i32)))"#));
    let exports = each(|at| format!(r#"(export "{at}" (func $run{at}))"#));
    let calls = each(|at| format!("(call $run{at} (local.get 0) (local.get 1)) i32.add "));
    format!(
        r#"(component
          (import "note" (func $note (param "value" u32)))
          {inner}
          (component $caller
            (core module $heap (memory (export "memory") 1)
              (func (export "allocate") (param i32 i32 i32 i32) (result i32) i32.const 0))
            (core instance $heap (instantiate $heap))
            {lowered}
            (core module $all {imports} (func (export "all") (param i32 i32) (result i32) i32.const 0 {calls}))
            (core instance $all (instantiate $all (with "parts" (instance {exports}))))
            (func (export "run") (param "text" string) (result u32)
              (canon lift (core func $all "all") (memory (core memory $heap "memory"))
                (realloc (core func $heap "allocate")))))
          (component $renaming
            (import "in" (func $run (param "text" string) (result u32)))
            (export "out" (func $run)))
          {instances}
          (instance $caller (instantiate $caller {arguments}))
          (instance $renamed (instantiate $renaming (with "in" (func $caller "run"))))
          (export "run" (func $renamed "out")))"#
    )
}
