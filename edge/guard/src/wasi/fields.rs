//! `wasi:http`'s headers. Any name may be set: the grant decides when the request is sent, and reports the attempt.

use std::cell::RefCell;

use http::{HeaderMap, HeaderName, HeaderValue};

use crate::bindings::exports::wasi::http::types::{Fields, GuestFields, HeaderError};

#[derive(Default)]
pub struct Headers {
    pub map: RefCell<HeaderMap>,
    frozen: bool,
}

impl Headers {
    /// The headers of a request or a response, which can only be read.
    pub fn view(map: &HeaderMap) -> Fields {
        Fields::new(Self { map: map.clone().into(), frozen: true })
    }

    fn name_to_change(&self, name: String) -> Result<HeaderName, HeaderError> {
        if self.frozen { Err(HeaderError::Immutable) } else { name.try_into().map_err(|_| HeaderError::InvalidSyntax) }
    }
}

impl GuestFields for Headers {
    fn new() -> Self {
        Self::default()
    }

    fn from_list(entries: Vec<(String, Vec<u8>)>) -> Result<Fields, HeaderError> {
        let headers = Self::default();
        entries.into_iter().try_for_each(|(name, value)| headers.append(name, value))?;
        Ok(Fields::new(headers))
    }

    fn get(&self, name: String) -> Vec<Vec<u8>> {
        self.map.borrow().get_all(name).iter().map(|value| value.as_bytes().into()).collect()
    }

    fn has(&self, name: String) -> bool {
        self.map.borrow().contains_key(name)
    }

    fn set(&self, name: String, values: Vec<Vec<u8>>) -> Result<(), HeaderError> {
        self.delete(name.clone())?;
        values.into_iter().try_for_each(|value| self.append(name.clone(), value))
    }

    fn delete(&self, name: String) -> Result<(), HeaderError> {
        self.map.borrow_mut().remove(self.name_to_change(name)?);
        Ok(())
    }

    fn append(&self, name: String, value: Vec<u8>) -> Result<(), HeaderError> {
        let value = HeaderValue::try_from(value).map_err(|_| HeaderError::InvalidSyntax)?;
        let appended = self.map.borrow_mut().try_append(self.name_to_change(name)?, value);
        appended.map_err(|_| HeaderError::Forbidden)?;
        Ok(())
    }

    fn entries(&self) -> Vec<(String, Vec<u8>)> {
        self.map.borrow().iter().map(|(name, value)| (name.as_str().into(), value.as_bytes().into())).collect()
    }

    fn clone(&self) -> Fields {
        Fields::new(Self { map: self.map.clone(), frozen: false })
    }
}
