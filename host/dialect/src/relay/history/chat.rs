//! Chat Completions, where seals are in `reasoning_details` and in the ids of calls.

use super::Mending;
use crate::{
    relay::json::Object,
    seal::{self, Mark},
};

/// Where vendors of this wire keep reasoning and its signatures, and what else a translated answer adds to a message.
const UNPORTABLE: [&str; 6] =
    ["reasoning_details", "reasoning_content", "reasoning", "extra_content", "annotations", "images"];

pub fn mend(mending: &mut Mending) {
    if mending.is_due("messages", &[seal::PREFIX]) {
        mending.edit_list("messages", |mending, messages| messages.iter_mut().for_each(|it| message(mending, it)));
    }
}

fn message(mending: &mut Mending, message: &mut Object) {
    let mut marks: Option<Vec<Mark>> = None;
    let details: Vec<Object> = message.get("reasoning_details").unwrap_or_default();
    for data in details.iter().filter_map(|detail| detail.text("data")).filter(|data| data.starts_with(seal::PREFIX)) {
        marks.get_or_insert_default().extend(seal::open(&data));
    }
    let is_refused = mending.recipient.refused_signatures;
    let mut had_signature = false;
    message.edit_list("tool_calls", |calls| {
        for call in calls {
            if let Some(more) = unseal_id(call, "id") {
                marks.get_or_insert_default().extend(more);
            }
            had_signature |= is_refused && call.remove("extra_content");
        }
    });
    unseal_id(message, "tool_call_id");
    mending.needs_translation |= marks.iter().flatten().any(|mark| mending.own(mark).is_some());
    if marks.is_some() || is_refused {
        let removed = UNPORTABLE.into_iter().filter(|name| message.remove(name)).count();
        mending.dropped += usize::from(removed > 0 || had_signature);
    }
}

/// Leaves only the call's own id in a field, and gives the marks of its seal if it had one.
fn unseal_id(owner: &mut Object, name: &'static str) -> Option<Vec<Mark<'static>>> {
    let id: String = owner.get(name)?;
    let bare = Some(seal::bare_id(&id)).filter(|bare| *bare != id)?;
    owner.set(name, &bare);
    Some(seal::from_id(&id))
}
