use serde::{Deserialize, Serialize};

use super::PricedOrder;

const ALWAYS_APPROVED_CENTS: u64 = 25_000;
const NEVER_APPROVED_CENTS: u64 = 1_000_000;

/// What the workflow sends before it waits for its task token.
#[derive(Debug, Clone, Deserialize)]
pub struct ApprovalRequest {
    /// The order to judge.
    pub order: PricedOrder,
    /// Where to send the [`Approval`].
    pub token: String,
}

/// The answer to an [`ApprovalRequest`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    /// Whether the order goes ahead.
    pub approved: bool,
    /// Who decided.
    pub by: String,
}

/// Approves orders up to $250 and refuses those from $10,000. A person decides the others.
pub fn review_order(order: &PricedOrder) -> Option<Approval> {
    let approved = match order.total_cents {
        ..=ALWAYS_APPROVED_CENTS => true,
        NEVER_APPROVED_CENTS.. => false,
        _ => return None,
    };
    Some(Approval { approved, by: "policy".to_owned() })
}
