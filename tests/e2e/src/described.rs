//! Components that do nothing but describe themselves.

use serde_json::Value;

use crate::Handmade;

/// An adapter of the kind `acme`, at `https://api.acme.example`.
#[derive(Clone, Default)]
#[expect(missing_docs, reason = "they are the description's")]
pub struct Described {
    pub kind: Option<&'static str>,
    pub version: &'static str,
    pub routes: Vec<&'static str>,
    /// The scheme and the name.
    pub auth: Option<(&'static str, &'static str)>,
    pub limits: Vec<(&'static str, u64)>,
    pub schema: Option<Value>,
}

/// Past the description, the list of problems, and what the host allocates.
const HEAP_START: usize = 1 << 16;
const SOME: [u8; 4] = [1, 0, 0, 0];

/// Memory laid out by the canonical ABI, in which a string or a list is an address and a length.
#[derive(Default)]
struct Heap(Vec<u8>);

impl Heap {
    fn store(&mut self, bytes: &[u8], length: usize) -> Vec<u8> {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let address = HEAP_START + self.0.len();
        self.0.extend(bytes);
        [address, length].into_iter().flat_map(|word| (word as u32).to_le_bytes()).collect()
    }

    fn text(&mut self, text: &str) -> Vec<u8> {
        self.store(text.as_bytes(), text.len())
    }

    fn list<T>(&mut self, items: &[T], mut lay_out: impl FnMut(&mut Self, &T) -> Vec<u8>) -> Vec<u8> {
        let bytes = Vec::from_iter(items.iter().flat_map(|item| lay_out(self, item)));
        self.store(&bytes, items.len())
    }
}

impl Described {
    /// One that asks for `POST /chat`.
    pub fn version(version: &'static str) -> Self {
        Self { version, routes: vec!["POST /chat"], ..Self::default() }
    }

    /// The component.
    pub fn build(&self) -> Vec<u8> {
        let mut heap = Heap::default();
        let routes = heap.list(&self.routes, |heap, route| heap.text(route));
        let description = [
            heap.text(self.kind.unwrap_or("acme")),
            heap.text(self.version),
            // No jobs and no capabilities.
            vec![0; 16],
            [SOME.into(), heap.text("https://api.acme.example")].concat(),
            heap.list(&["text"], |heap, job| [heap.text(job), routes.clone()].concat()),
            self.auth.map_or(vec![0; 36], |(scheme, name)| {
                [SOME.into(), heap.text(scheme), SOME.into(), heap.text(name), vec![0; 12]].concat()
            }),
            // No headers and no files.
            vec![0; 16],
            heap.list(&self.limits, |heap, (name, value)| [heap.text(name), value.to_le_bytes().into()].concat()),
            vec![0; 8],
            heap.list(self.schema.as_slice(), |heap, schema| {
                [heap.text("tolmach/options-schema"), heap.text(&schema.to_string())].concat()
            }),
        ];
        Handmade::with(data(0, &description.concat()) + &data(HEAP_START, &heap.0)).build()
    }
}

fn data(address: usize, bytes: &[u8]) -> String {
    let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
    format!("(data (i32.const {address}) \"{escaped}\")")
}
