//! How cosign encrypts a private key: NaCl's secretbox, under a key that scrypt derives from the password.

use base64::{Engine, prelude::BASE64_STANDARD};
use poly1305::{Poly1305, universal_hash::KeyInit};
use salsa20::{
    XSalsa20,
    cipher::{KeyIvInit, StreamCipher},
};
use serde_json::Value;

use super::KeyError;

/// Twice cosign's strongest setting, and 256 MiB of memory.
const MAX_COST: u64 = 1 << 18;

/// The key in PKCS #8.
pub fn open(json: &[u8], password: &str) -> Result<Vec<u8>, KeyError> {
    let sealed = Sealed::read(json).ok_or(KeyError::NotPrivate)?;
    let mut key = [0; 32];
    scrypt::scrypt(password.as_bytes(), &sealed.salt, &sealed.params, &mut key).or(Err(KeyError::NotPrivate))?;

    // The stream's first bytes are the key of the tag, and the rest encrypt.
    let mut stream = XSalsa20::new(&key.into(), &sealed.nonce.into());
    let mut tag_key = [0; poly1305::KEY_SIZE];
    stream.apply_keystream(&mut tag_key);
    let (tag, content) = sealed.ciphertext.split_at_checked(poly1305::BLOCK_SIZE).ok_or(KeyError::NotPrivate)?;
    if Poly1305::new(&tag_key.into()).compute_unpadded(content)[..] != *tag {
        return Err(KeyError::WrongPassword);
    }
    let mut content = content.to_vec();
    stream.apply_keystream(&mut content);
    Ok(content)
}

struct Sealed {
    params: scrypt::Params,
    salt: Vec<u8>,
    nonce: [u8; 24],
    ciphertext: Vec<u8>,
}

impl Sealed {
    fn read(json: &[u8]) -> Option<Self> {
        let file: Value = serde_json::from_slice(json).ok()?;
        let bytes = |value: &Value| BASE64_STANDARD.decode(value.as_str()?).ok();
        let params = &file["kdf"]["params"];
        let cost = params["N"].as_u64().filter(|cost| cost.is_power_of_two() && *cost <= MAX_COST)?;
        let is_known = file["kdf"]["name"] == "scrypt" && file["cipher"]["name"] == "nacl/secretbox";
        if !is_known || params["r"] != 8 || params["p"] != 1 {
            return None;
        }
        Some(Self {
            params: scrypt::Params::new(cost.ilog2() as u8, 8, 1).ok()?,
            salt: bytes(&file["kdf"]["salt"])?,
            nonce: bytes(&file["cipher"]["nonce"])?.try_into().ok()?,
            ciphertext: bytes(&file["ciphertext"])?,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_damaged_or_costly_file_is_refused_before_any_work() {
        for (cost, nonce, ciphertext, expected) in [
            (16_u64, 24, 40, KeyError::WrongPassword),
            (1 << 40, 24, 40, KeyError::NotPrivate),
            (0, 24, 40, KeyError::NotPrivate),
            (16, 23, 40, KeyError::NotPrivate),
            (16, 24, 15, KeyError::NotPrivate),
        ] {
            let zeros = |length| BASE64_STANDARD.encode(vec![0; length]);
            let file = json!({
                "kdf": {"name": "scrypt", "params": {"N": cost, "r": 8, "p": 1}, "salt": zeros(32)},
                "cipher": {"name": "nacl/secretbox", "nonce": zeros(nonce)},
                "ciphertext": zeros(ciphertext),
            });
            assert_eq!(open(file.to_string().as_bytes(), ""), Err(expected), "{file}");
        }
    }
}
