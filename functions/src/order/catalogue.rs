use stepwell_task::TaskError;

use super::Item;

pub(super) struct Product {
    sku: &'static str,
    pub(super) cents: u64,
    pub(super) grams: u64,
    in_stock: u32,
}

const PRODUCTS: [Product; 4] = [
    Product { sku: "tea", cents: 650, grams: 250, in_stock: 500 },
    Product { sku: "mug", cents: 1_200, grams: 400, in_stock: 40 },
    Product { sku: "teapot", cents: 3_400, grams: 1_100, in_stock: 2 },
    Product { sku: "samovar", cents: 45_000, grams: 24_000, in_stock: 3 },
];

pub(super) fn product(sku: &str) -> Result<&'static Product, TaskError> {
    let found = PRODUCTS.iter().find(|product| product.sku == sku);
    found.ok_or_else(|| TaskError::new("InvalidOrder", format!("no product is called {sku:?}")))
}

/// Gives the line back if the shop can fill it, and otherwise fails with `OutOfStock`.
pub async fn check_stock(item: Item) -> Result<Item, TaskError> {
    let in_stock = product(&item.sku)?.in_stock;
    if item.quantity > in_stock {
        return Err(TaskError::new("OutOfStock", format!("only {in_stock} of {} left", item.sku)));
    }
    Ok(item)
}
