//! Compiled regular expressions, for JSONata and for path filters.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fancy_regex::Regex;

/// Compiling costs far more than matching, and a compiled pattern can take megabytes. So programs
/// hold only the text, and each thread keeps up to this many compiled.
const CACHED_PATTERNS: usize = 64;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
}

/// The compiled pattern, or what is wrong with it.
pub(crate) fn compiled(pattern: &str) -> Result<Rc<Regex>, String> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(pattern) {
            return Ok(Rc::clone(regex));
        }
        let regex = Rc::new(Regex::new(pattern).map_err(|error| error.to_string())?);
        if compiled.len() >= CACHED_PATTERNS {
            compiled.clear();
        }
        compiled.insert(pattern.to_owned(), Rc::clone(&regex));
        Ok(regex)
    })
}
