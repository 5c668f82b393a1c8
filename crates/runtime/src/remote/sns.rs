//! SNS's `Publish`, which takes a form and answers in XML.

use http::Method;
use stepwell_asl::{Object, Value};

use super::{Step, Target, encode, xml_text};

pub(crate) async fn publish(target: Target, parameters: Value) -> Step {
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let mut fields = vec!["Action=Publish".to_owned(), "Version=2010-03-31".to_owned()];
    let mut add = |name: &str, value: &Value| {
        fields.push(format!("{}={}", encode(name), encode(&value.to_text())));
    };
    for (name, value) in members(&parameters).iter() {
        if *name != "MessageAttributes" {
            add(name, value);
            continue;
        }
        for ((attribute, parts), number) in members(value).iter().zip(1..) {
            add(&format!("MessageAttributes.entry.{number}.Name"), &attribute.clone().into());
            members(parts).iter().for_each(|(part, value)| {
                add(&format!("MessageAttributes.entry.{number}.Value.{part}"), value);
            });
        }
    }
    let headers = [("content-type", "application/x-www-form-urlencoded; charset=utf-8")];
    let reply = target.call(Method::POST, "/", &headers, fields.join("&").into()).await?;
    let text = reply.text();
    let xml = roxmltree::Document::parse(&text).map_err(|error| target.api.broken(target.sdk, error))?;
    let found =
        ["MessageId", "SequenceNumber"].into_iter().filter_map(|name| Some((name, xml_text(xml.root(), name)?.into())));
    Ok(target.respond(&found.collect::<Object>(), &reply))
}
