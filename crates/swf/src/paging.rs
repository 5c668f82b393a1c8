//! Page sizes and page tokens. A token holds the position of the next item, so a page costs in
//! proportion to its size, and items added meanwhile neither repeat nor hide others.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Fault;

const MAX_PAGE: usize = 1000;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paging {
    next_page_token: Option<String>,
    maximum_page_size: Option<usize>,
    reverse_order: Option<bool>,
}

impl Paging {
    pub(crate) fn reversed(&self) -> bool {
        self.reverse_order.unwrap_or_default()
    }

    /// Where the token, if there is one, says to go on from.
    pub(crate) fn position<P: DeserializeOwned>(&self) -> Result<Option<P>, Fault> {
        let Some(token) = self.next_page_token.as_ref().filter(|token| !token.is_empty()) else {
            return Ok(None);
        };
        let bytes = URL_SAFE_NO_PAD.decode(token).unwrap_or_default();
        serde_json::from_slice(&bytes).map(Some).map_err(|_| Self::bad_token())
    }

    pub(crate) fn bad_token() -> Fault {
        Fault::invalid("Invalid nextPageToken: it must come from the same call with the same arguments")
    }

    /// One page of `items`, which come with their positions, and the token for the rest.
    pub(crate) fn take<P: Serialize, T>(&self, mut items: impl Iterator<Item = (P, T)>) -> (Vec<T>, Option<String>) {
        let size = self.maximum_page_size.filter(|&size| size > 0).unwrap_or(MAX_PAGE);
        let page = items.by_ref().take(size).map(|(_, item)| item).collect();
        let next = items.next().and_then(|(position, _)| serde_json::to_vec(&position).ok());
        (page, next.map(|position| URL_SAFE_NO_PAD.encode(position)))
    }

    /// One page of a short list that is sorted by position.
    pub(crate) fn of_sorted<P: Serialize + DeserializeOwned + Ord, T>(
        &self,
        items: impl DoubleEndedIterator<Item = (P, T)>,
    ) -> Result<(Vec<T>, Option<String>), Fault> {
        let (from, reversed) = (self.position::<P>()?, self.reversed());
        let passed = |at: &P| from.as_ref().is_some_and(|from| if reversed { at > from } else { at < from });
        Ok(self.take(directed(items, reversed).skip_while(|(at, _)| passed(at))))
    }
}

pub(crate) fn directed<T>(mut items: impl DoubleEndedIterator<Item = T>, backwards: bool) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || if backwards { items.next_back() } else { items.next() })
}
