use std::collections::BTreeMap;

use stepwell_task::TaskError;

use super::catalogue::product;
use super::{Item, Order, PricedOrder};

const MAX_QUANTITY: u32 = 1_000;

/// Merges repeated lines and prices the order, or fails with `InvalidOrder`.
pub async fn validate_order(order: Order) -> Result<PricedOrder, TaskError> {
    let invalid = |cause: &str| Err(TaskError::new("InvalidOrder", cause));
    if order.id.trim().is_empty() || order.items.is_empty() {
        return invalid("an order needs an id and at least one item");
    }
    let mut quantities = BTreeMap::<String, u32>::new();
    for item in order.items {
        let quantity = quantities.entry(item.sku).or_default();
        *quantity = quantity.saturating_add(item.quantity);
    }
    let (mut items, mut total_cents) = (Vec::new(), 0);
    for (sku, quantity) in quantities {
        if !(1..=MAX_QUANTITY).contains(&quantity) {
            return invalid(&format!("order from 1 to {MAX_QUANTITY} of {sku:?}"));
        }
        total_cents += product(&sku)?.cents * u64::from(quantity);
        items.push(Item { sku, quantity });
    }
    Ok(PricedOrder { id: order.id, card: order.card, items, total_cents })
}
