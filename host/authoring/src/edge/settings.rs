//! A provider's settings as a component, whose one function gives them as JSON.

use anyhow::Result;
use tolmach_core::{JobKind, Json};
use tolmach_policy::{Auth, PortableSettings};
use tolmach_sandbox::ProviderSettings;
use wasm_encoder::{
    CanonicalOption, CodeSection, ComponentBuilder, ComponentExportKind, ComponentValType, ConstExpr, DataSection,
    ExportKind, ExportSection, Function, FunctionSection, MemorySection, MemoryType, Module, PrimitiveValType,
    TypeSection, ValType,
};

use crate::edge::PackError;

/// `jobs` are those that the adapter exports.
pub fn component(settings: &ProviderSettings, jobs: Vec<JobKind>) -> Result<Vec<u8>> {
    let json = serde_json::to_string(&portable(settings.clone(), jobs)?)?;
    let mut component = ComponentBuilder::default();
    let module = component.core_module(None, &module(&json)?);
    let instance = component.core_instantiate(None, module, []);
    let memory = component.core_alias_export(None, instance, "memory", ExportKind::Memory);
    let function = component.core_alias_export(None, instance, "text", ExportKind::Func);
    let (ty, mut signature) = component.type_function(None);
    signature.params::<_, ComponentValType>([]).result(Some(PrimitiveValType::String.into()));
    let function = component.lift_func(None, function, ty, [CanonicalOption::Memory(memory)]);
    component.export("built-in-settings", ComponentExportKind::Func, function, None);
    Ok(component.finish())
}

fn portable(settings: ProviderSettings, jobs: Vec<JobKind>) -> Result<PortableSettings> {
    let ProviderSettings { name, provider_type, mut grant, account, defaults, models, limits, timeouts, .. } = settings;
    let unsupported = |message: &str| Err(PackError::Unsupported(message.into()).into());
    if let Auth::SigV4(_) = grant.auth {
        return unsupported("requests can't be signed with SigV4 at the edge; use an API key, with `auth: bearer`");
    }
    if matches!(grant.auth, Auth::Token(_) | Auth::Google | Auth::Entra) {
        return unsupported("tokens can't be fetched at the edge; set `auth: bearer`, and give a token as the key");
    }
    if !settings.fixed_headers.is_empty() {
        return unsupported("`fixed_headers` may hold secrets, so they are not built into a component");
    }
    if grant.public_only {
        return unsupported("`public_only` can't be kept at the edge, where the runtime looks names up");
    }
    grant.allow.retain(|job, _| jobs.contains(job));
    Ok(PortableSettings {
        name,
        provider_type,
        grant: Json::of(&grant)?,
        jobs,
        kind: String::new(),
        relays: false,
        needs_key: false,
        wire_of: None,
        fixed_headers: Vec::new(),
        default_models: Default::default(),
        account,
        options: settings.options.map(|options| options.parse()).transpose()?.unwrap_or_default(),
        default_model: settings.default_models.get(&JobKind::Text).cloned().or(settings.default_model),
        defaults,
        models,
        limits,
        timeouts,
    })
}

/// A module whose function points to the place and length of a text, as the canonical ABI returns a string.
fn module(text: &str) -> Result<Module> {
    let bytes = [&8_u32.to_le_bytes(), &u32::try_from(text.len())?.to_le_bytes(), text.as_bytes()].concat();
    let pages = (bytes.len() as u64).div_ceil(1 << 16);
    let memory =
        MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None };
    let mut types = TypeSection::new();
    let mut function = Function::new([]);
    types.ty().function([], [ValType::I32]);
    function.instructions().i32_const(0).end();
    let mut module = Module::new();
    module
        .section(&types)
        .section(FunctionSection::new().function(0))
        .section(MemorySection::new().memory(memory))
        .section(ExportSection::new().export("memory", ExportKind::Memory, 0).export("text", ExportKind::Func, 0))
        .section(CodeSection::new().function(&function))
        .section(DataSection::new().active(0, &ConstExpr::i32_const(0), bytes));
    Ok(module)
}
