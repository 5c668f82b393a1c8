use serde::{Deserialize, Serialize};
use stepwell_task::TaskError;

use super::PricedOrder;
use super::catalogue::product;

const MAX_PARCEL_GRAMS: u64 = 5_000;
const CARRIER_LIMIT_GRAMS: u64 = 20_000;

/// One box, ready to send.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel {
    /// The order's id and the box's number.
    pub label: String,
    /// Its weight.
    pub grams: u64,
}

/// Packs the heaviest things first, each into the first box with room. Fails with `TooHeavy` if
/// the carrier would refuse one of them.
pub async fn pack_order(order: PricedOrder) -> Result<Vec<Parcel>, TaskError> {
    let mut weights = Vec::new();
    for item in &order.items {
        let grams = product(&item.sku)?.grams;
        if grams > CARRIER_LIMIT_GRAMS {
            return Err(TaskError::new("TooHeavy", format!("a {} weighs {grams} g", item.sku)));
        }
        weights.extend((0..item.quantity).map(|_| grams));
    }
    weights.sort_unstable();
    let mut parcels = Vec::<Parcel>::new();
    for grams in weights.into_iter().rev() {
        match parcels.iter_mut().find(|parcel| parcel.grams + grams <= MAX_PARCEL_GRAMS) {
            Some(parcel) => parcel.grams += grams,
            None => {
                parcels.push(Parcel { label: format!("{}/{}", order.id, parcels.len() + 1), grams });
            }
        }
    }
    Ok(parcels)
}
