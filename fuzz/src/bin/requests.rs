//! API requests, one `Operation {json}` a line, to a service that has a machine and a waiting execution.
//! `TOKEN` stands for the latest task token.
#![no_main]

use stepwell_asl::Value;

const WAITING: &str = r#"{"StartAt": "T", "States": {"T": {"Type": "Task", "End": true,
    "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "TimeoutSeconds": 60,
    "Parameters": {"QueueUrl": "q", "MessageBody.$": "$$.Task.Token"}}}}"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut bench = stepwell_fuzz::Bench::default();
    bench.execute(WAITING);
    for (operation, body) in text.lines().filter_map(|line| line.split_once(' ')) {
        if let Ok(body) = Value::parse(&body.replace("TOKEN", &bench.token)) {
            bench.call(operation, &body);
        }
    }
});
