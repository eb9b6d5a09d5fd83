//! `#[derive(Options)]`, which `tolmach-sdk` exports.
//!
//! `schemars` would do the same job, but it adds 89 KiB to an adapter with four options.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use serde_derive_internals::{
    Ctxt, Derive,
    ast::{Container, Data, Field, Style, Variant},
    attr::{self, TagType},
};
use syn::{Attribute, DeriveInput, Error, Expr, Lit, LitStr, Result, Type, spanned::Spanned};

/// Describes a struct with named fields, a newtype or an enum of plain words, as serde reads it.
///
/// The first sentence of a field's comment is its title, and the rest is its description. A field may have:
///
/// - `#[option(default = VALUE)]`, for an `Option` whose absence means that value.
/// - `#[option(schema = r#"{"type": "array"}"#)]`, in place of its type's own.
#[proc_macro_derive(Options, attributes(option))]
pub fn derive_options(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let context = Ctxt::new();
    let container = Container::from_ast(&context, input, Derive::Deserialize, &format_ident!("__private"));
    context.check()?;
    let unsupported = || {
        let message = "`Options` can't be derived for this type; give the field that holds it `#[option(schema = ..)]`";
        Error::new_spanned(&input.ident, message)
    };
    let Container { ident, attrs, data, generics, .. } = container.ok_or_else(unsupported)?;
    let is_word = |variant: &Variant| matches!(variant.style, Style::Unit) && !variant.attrs.untagged();
    let items = match (attrs.type_from().or(attrs.type_try_from()), &data) {
        (Some(source), _) => read_as(source),
        (_, Data::Struct(Style::Newtype, fields)) => newtype(&fields[0]),
        (_, Data::Struct(Style::Struct, fields)) if !attrs.transparent() => object(fields, attrs.default())?,
        (_, Data::Enum(variants)) if matches!(attrs.tag(), TagType::External) && variants.iter().all(is_word) => {
            words(variants)
        }
        _ => return Err(unsupported()),
    };
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote!(impl #parameters ::tolmach_sdk::Options for #ident #arguments #bounds { #items }))
}

fn read_as(source: &Type) -> TokenStream {
    quote! {
        fn write_schema(schema: &mut ::tolmach_sdk::json::Object) {
            <#source as ::tolmach_sdk::Options>::write_schema(schema);
        }
    }
}

fn newtype(inner: &Field) -> TokenStream {
    let write_schema = read_as(inner.ty);
    quote! {
        #write_schema

        fn as_default(&self) -> Option<String> {
            ::tolmach_sdk::Options::as_default(&self.0)
        }
    }
}

fn words(variants: &[Variant]) -> TokenStream {
    let variants = variants.iter().filter(|variant| !variant.attrs.skip_deserializing());
    let (idents, words): (Vec<_>, Vec<_>) = variants.map(|it| (&it.ident, it.attrs.name().deserialize_name())).unzip();
    quote! {
        fn write_schema(schema: &mut ::tolmach_sdk::json::Object) {
            schema.field("type", "string").field("enum", [#(#words),*].as_slice());
        }

        #[allow(unreachable_patterns)]
        fn as_default(&self) -> Option<String> {
            let word = match self {
                #(Self::#idents => #words,)*
                _ => return None,
            };
            ::tolmach_sdk::Options::as_default(word)
        }
    }
}

fn object(fields: &[Field], default: &attr::Default) -> Result<TokenStream> {
    let fields = fields.iter().filter(|field| !field.attrs.skip_deserializing());
    let properties = fields.map(|field| property(field, !default.is_none())).collect::<Result<Vec<_>>>()?;
    let defaults = default_value(default, quote!(Self)).map(|value| quote!(let _defaults = #value;));
    Ok(quote! {
        fn write_schema(schema: &mut ::tolmach_sdk::json::Object) {
            #defaults
            ::tolmach_sdk::options::write_object(schema, &[#(#properties),*]);
        }
    })
}

fn property(field: &Field, struct_has_default: bool) -> Result<TokenStream> {
    let Field { member, attrs, ty, original } = field;
    let Overrides { default, schema } = Overrides::read(&original.attrs)?;
    if attrs.flatten() {
        return Err(Error::new_spanned(original, "`Options` can't describe a flattened field"));
    }
    if attrs.deserialize_with().is_some() && schema.is_none() {
        return Err(Error::new_spanned(original, "a field that is read by a function needs `#[option(schema = ..)]`"));
    }

    let own_default = default_value(attrs.default(), quote!(#ty));
    let value = own_default.or_else(|| struct_has_default.then(|| quote!(_defaults.#member)));
    // Serde reads a missing `Option` as `None`, unless a function reads it.
    let required = value.is_none() && (!is_option(ty) || attrs.deserialize_with().is_some());
    let default = match (default, value) {
        (Some(literal), _) => quote!(Some(::tolmach_sdk::json::to_string(#literal))),
        (None, Some(value)) if schema.is_none() => quote!(::tolmach_sdk::Options::as_default(&#value)),
        _ => quote!(None),
    };
    let write_schema = match schema {
        Some(text) => quote!(|schema| { schema.merge(#text); }),
        None => quote_spanned!(ty.span()=> <#ty as ::tolmach_sdk::Options>::write_schema),
    };
    let name = attrs.name().deserialize_name();
    let comment = comment(&original.attrs);
    Ok(quote! {
        ::tolmach_sdk::options::Property {
            name: #name,
            comment: #comment,
            required: #required,
            default: #default,
            write_schema: #write_schema,
        }
    })
}

fn default_value(default: &attr::Default, ty: TokenStream) -> Option<TokenStream> {
    match default {
        attr::Default::None => None,
        attr::Default::Default => Some(quote!(<#ty as Default>::default())),
        attr::Default::Path(function) => Some(quote!(#function())),
    }
}

fn is_option(ty: &Type) -> bool {
    let Type::Path(named) = serde_derive_internals::ungroup(ty) else { return false };
    named.path.segments.last().is_some_and(|last| last.ident == "Option")
}

/// The doc comment, as one line.
fn comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| {
        let Expr::Lit(literal) = &attribute.meta.require_name_value().ok()?.value else { return None };
        let Lit::Str(line) = &literal.lit else { return None };
        Some(line.value() + " ")
    });
    Vec::from_iter(lines.collect::<String>().split_whitespace()).join(" ")
}

/// What `#[option(..)]` says.
#[derive(Default)]
struct Overrides {
    default: Option<Lit>,
    schema: Option<LitStr>,
}

impl Overrides {
    fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut overrides = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("option")) {
            attribute.parse_nested_meta(|meta| {
                if meta.path.is_ident("default") {
                    overrides.default = Some(meta.value()?.parse()?);
                } else if meta.path.is_ident("schema") {
                    overrides.schema = Some(meta.value()?.parse()?);
                } else {
                    return Err(meta.error("expected `default` or `schema`"));
                }
                Ok(())
            })?;
        }
        Ok(overrides)
    }
}
