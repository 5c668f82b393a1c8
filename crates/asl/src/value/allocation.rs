//! The block of memory behind a string, an array or an object.

use std::sync::Arc;

/// What can be told about one shared block of memory.
#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub(super) address: usize,
    /// How many references to it there are.
    pub(super) holders: usize,
    pub(super) bytes: usize,
}

impl Allocation {
    #[inline]
    pub(super) fn of<T: ?Sized>(shared: &Arc<T>) -> Self {
        let reference_counts = 2 * size_of::<usize>();
        Self {
            address: Arc::as_ptr(shared).addr(),
            holders: Arc::strong_count(shared),
            bytes: reference_counts + size_of_val(&**shared),
        }
    }
}
