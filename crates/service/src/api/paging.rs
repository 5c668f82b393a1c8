//! Page sizes and page tokens. A token holds the position of the last item given, so pages cost what they hold.

use std::fmt::Display;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use stepwell_asl::Value;

use super::Request;
use crate::error::{Answer, ApiError};

const DEFAULT_PAGE_SIZE: usize = 100;

/// One page of one listing. `P` is a position in it.
pub(super) struct Page<P> {
    /// Names the listing, so that one listing's token is refused by another.
    listing: &'static str,
    pub(super) size: usize,
    pub(super) after: Option<P>,
}

impl<P: FromStr + Display> Page<P> {
    pub(super) fn of(request: &Request<'_>, listing: &'static str) -> Answer<Self> {
        let read = |token: &str| {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
            text.strip_prefix(listing)?.strip_prefix(' ')?.parse().ok()
        };
        let invalid = || ApiError::about("InvalidToken", "Invalid token");
        let after = request.str("nextToken").map(|token| read(token).ok_or_else(invalid)).transpose()?;
        let size = request.count("maxResults").and_then(|size| usize::try_from(size).ok()).filter(|size| *size > 0);
        Ok(Self { listing, size: size.unwrap_or(DEFAULT_PAGE_SIZE), after })
    }

    /// The response, from the items that follow [`after`](Self::after) and their positions.
    pub(super) fn respond(&self, items: impl IntoIterator<Item = (P, Value)>) -> Value {
        let mut items = items.into_iter();
        let (mut positions, page): (Vec<P>, Vec<Value>) = items.by_ref().take(self.size).unzip();
        let last = items.next().and(positions.pop());
        let token = last.map(|position| URL_SAFE_NO_PAD.encode(format!("{} {position}", self.listing)));
        response! { self.listing => page, "nextToken" => token }
    }
}
