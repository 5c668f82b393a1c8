use serde::{Deserialize, Serialize};
use stepwell_task::TaskError;

use super::PricedOrder;

/// The record of a charge or a refund.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// Made from the order's id, so that the provider can tell a retry from a second payment.
    pub reference: String,
    /// The amount.
    pub cents: u64,
}

/// Takes payment. `ProviderUnavailable` is worth retrying and `CardDeclined` is not.
pub async fn charge_card(order: PricedOrder) -> Result<Receipt, TaskError> {
    match order.card.as_str() {
        "tok_declined" => Err(TaskError::new("CardDeclined", "the bank refused the charge")),
        "tok_unavailable" => Err(TaskError::new("ProviderUnavailable", "try again later")),
        _ => Ok(Receipt { reference: format!("charge-{}", order.id), cents: order.total_cents }),
    }
}

/// Undoes [`charge_card`]. It needs only the order, because a charge that was cut off by a failing
/// Parallel branch may have gone through without leaving a receipt.
pub async fn refund_card(order: PricedOrder) -> Result<Receipt, TaskError> {
    let reference = format!("refund-{}", order.id);
    let cents = charge_card(order).await.map_or(0, |charge| charge.cents);
    Ok(Receipt { reference, cents })
}
