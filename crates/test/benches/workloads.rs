//! Times whole runs through the library, and prints the median milliseconds of each as JSON.
//!
//! It times the example order workflow with mocked, retried Tasks; and each `NAME.asl.json`, with its
//! `NAME.input.json`, in the folder given as its argument. `bench/workloads.py` writes such a folder.

use std::error::Error;
use std::fs;
use std::io::Write;
use std::time::{Duration, Instant};

use stepwell_test::{Mock, Value, Workflow, json};

async fn median_millis(workflow: &Workflow, input: &Value) -> Result<f64, stepwell_test::Error> {
    let (mut times, end) = (Vec::new(), Instant::now() + Duration::from_secs(1));
    while times.len() < 3 || Instant::now() < end {
        let start = Instant::now();
        workflow.run(input).await?.assert_succeeded();
        times.push(start.elapsed());
        // Lets the finished run's background task end.
        tokio::task::yield_now().await;
    }
    times.sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64() * 1000.0)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let flaky = |payload| Mock::fails("Lambda.ServiceException", "").times(2).then(Mock::returns_payload(payload));
    let items = vec![json!({"sku": "tea", "quantity": 1}); 3];
    let orders = (Workflow::from_file("../../infra/template.yaml").machine("Orders").load()?)
        .mock("Validate", flaky(json!({"id": "A-1", "items": items})))
        .mock("Ask for approval", flaky(json!({"approved": true})))
        .mock("Check stock", flaky(json!({})))
        .mock("Charge", flaky(json!({})))
        .mock("Pack", Mock::returns([json!({"label": "A-1/1", "grams": 300})]));
    let mut medians = json!({"order with retries": median_millis(&orders, &json!({})).await?});
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        for entry in fs::read_dir(&folder)? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            if let Some(name) = file.strip_suffix(".asl.json").filter(|name| *name != "activity") {
                let input = fs::read_to_string(format!("{folder}/{name}.input.json"))?.parse()?;
                medians[name] = median_millis(&Workflow::load(format!("{folder}/{file}"))?, &input).await?.into();
            }
        }
    }
    Ok(writeln!(std::io::stdout(), "{medians}")?)
}
