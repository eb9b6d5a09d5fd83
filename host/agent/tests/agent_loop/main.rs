//! The loop's rules, with scripted models and Rust functions as tools.

mod config;
mod context;
mod outages;
mod resuming;
mod script;
mod steps;
mod text_form;
mod tools;
