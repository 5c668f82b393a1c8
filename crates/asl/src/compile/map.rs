//! Map states, with the readers, batchers and writers of the distributed kind.

use super::field::Field;
use super::fields::{Fields, missing};
use super::flow::Builder;
use super::task::{arn_parts, check_parameters};
use super::template::Sees;
use crate::diagnostic::code;
use crate::document::Content;
use crate::limits::{MAX_PAYLOAD_BYTES, MAX_READER_ITEMS};
use crate::{
    CsvHeader, Distributed, Expression, Flow, ItemBatcher, ItemFormat, ItemReader, ItemSource, Map, ResultWriter, Text,
    Transformation,
};

const MAX_COUNT: u32 = i32::MAX.unsigned_abs();
const MAX_LABEL_CHARS: usize = 40;

impl<'a> Builder<'a> {
    pub(super) fn map(&mut self, fields: &mut Fields<'a>) -> Option<Map> {
        let processors = [fields.get("ItemProcessor"), fields.get("Iterator")];
        let processor = fields.at_most_one(processors).or_else(|| fields.owner.refuse(missing("ItemProcessor"), None));
        let mut express_children = None;
        let processor =
            processor.and_then(|field| field.object(|fields| self.processor(fields, &mut express_children)));
        let selectors = [fields.get("ItemSelector"), fields.jsonpath("Parameters")];
        let percentage = fields.either("ToleratedFailurePercentage", "ToleratedFailurePercentagePath");
        Some(Map {
            items: items(fields, express_children.is_some()),
            item_selector: fields.at_most_one(selectors).and_then(|field| field.payload(Sees::Input)),
            max_concurrency: fields.integer_setting("MaxConcurrencyPath", 0..=MAX_COUNT),
            tolerated_failure_count: fields.integer_setting("ToleratedFailureCountPath", 0..=MAX_COUNT),
            tolerated_failure_percentage: percentage.and_then(|field| field.setting(|field| field.number(0.0..=100.0))),
            distributed: self.distributed(fields, express_children),
            processor: processor?,
        })
    }

    /// Sets `express_children` if the mode is `DISTRIBUTED`.
    fn processor(&mut self, fields: &mut Fields<'a>, express_children: &mut Option<bool>) -> Option<Flow> {
        *express_children = fields.get("ProcessorConfig").and_then(|config| {
            config.object(|fields| {
                let mode =
                    fields.get("Mode").and_then(|field| field.one_of(&[("INLINE", false), ("DISTRIBUTED", true)]));
                let is_distributed = mode == Some(true);
                if is_distributed && self.express {
                    config.error("Express state machine does not support Map state in DISTRIBUTED mode");
                }
                let kind = if is_distributed { fields.require("ExecutionType") } else { fields.get("ExecutionType") };
                let express = kind.and_then(|field| field.one_of(&[("STANDARD", false), ("EXPRESS", true)]));
                is_distributed.then_some(express == Some(true))
            })
        });
        let outer = self.express;
        self.express = express_children.unwrap_or(outer);
        let flow = self.flow(fields, express_children.is_some());
        self.express = outer;
        flow
    }

    fn distributed(&mut self, fields: &mut Fields<'a>, express: Option<bool>) -> Option<Distributed> {
        let label = fields.get("Label").and_then(|field| self.label(&field));
        let mut part = |key| {
            let field = fields.get(key)?;
            if express.is_none() {
                let hint = "set \"Mode\": \"DISTRIBUTED\" in the ItemProcessor's ProcessorConfig".to_owned();
                fields.owner.error_at(
                    &field.key_span,
                    format!("Field '{key}' is not supported in INLINE mode"),
                    Some(hint),
                );
            }
            Some(field)
        };
        Some(Distributed {
            label,
            reader: part("ItemReader").and_then(|field| field.object(|fields| Some(reader(fields)))),
            batcher: part("ItemBatcher").and_then(|field| field.object(|fields| Some(batcher(fields)))),
            writer: part("ResultWriter").and_then(|field| field.object(|fields| Some(writer(fields)))),
            express: express?,
        })
    }

    fn label(&mut self, field: &Field<'a>) -> Option<Text> {
        let label = field.text()?;
        let is_illegal =
            |next: char| next.is_whitespace() || next.is_control() || "?*<>{}[]:;,\\|^~$#%&`\"".contains(next);
        if (label.is_empty() || label.chars().count() > MAX_LABEL_CHARS || label.contains(is_illegal))
            && field.unfilled().is_none()
        {
            let hint = format!("a label has 1 to {MAX_LABEL_CHARS} characters, without spaces, brackets or wildcards");
            field
                .report
                .add(field.fault(code::INVALID_LABEL_NAME, format!("Invalid Label name: {label}")).with_hint(hint));
        } else if !self.labels.insert(label) {
            field.report.add(field.fault(code::DUPLICATE_LABEL_NAME, format!("Duplicate Label name: {label}")));
        }
        Some(label.clone())
    }
}

fn items(fields: &mut Fields<'_>, objects_allowed: bool) -> Option<Expression> {
    let (path, items) = (fields.jsonpath("ItemsPath"), fields.jsonata("Items"));
    let Some(items) = items else {
        return path?.reference_path();
    };
    match items.node.content {
        Content::Array(_) => items.template(Sees::Input),
        Content::Object(_) if objects_allowed => items.template(Sees::Input),
        _ => items.computed(|field| field.mistyped::<()>("ARRAY, JSONata expression")),
    }
}

/// Which of `actions` an S3 `Resource` names.
fn s3_action(field: &Field<'_>, actions: &[&'static str]) -> Option<&'static str> {
    let named = arn_parts(field.text()?).filter(|(service, _)| service == "states").map(|(_, resource)| resource);
    let action = named.as_ref().and_then(|resource| resource.trim_start_matches("aws-sdk:").strip_prefix("s3:"));
    actions.iter().copied().find(|known| Some(*known) == action).or_else(|| {
        let arns: Vec<_> = actions.iter().map(|action| format!("arn:aws:states:::s3:{action}")).collect();
        field.refuse(format!("The field 'Resource' should have one of these values: [{}]", arns.join(", ")), None)
    })
}

fn s3_arguments(fields: &mut Fields<'_>, required: &[&str]) -> Option<Expression> {
    let arguments = fields.arguments()?;
    check_parameters(&arguments, required, None);
    arguments.payload(Sees::Input)
}

fn reader(fields: &mut Fields<'_>) -> ItemReader {
    fields.comment();
    let action = fields.require("Resource").and_then(|field| s3_action(&field, &["getObject", "listObjectsV2"]));
    let reads_object = action == Some("getObject");
    let arguments = s3_arguments(fields, if reads_object { &["Bucket", "Key"] } else { &["Bucket"] });
    let (mut max_items, mut format, mut flattens) = (None, None, false);
    let config = if reads_object { fields.require("ReaderConfig") } else { fields.get("ReaderConfig") };
    config.and_then(|config| {
        config.object(|fields| {
            max_items = fields.integer_setting("MaxItemsPath", 0..=MAX_READER_ITEMS);
            let transformation = fields.get("Transformation");
            flattens = transformation.and_then(|field| field.one_of(&[("NONE", false), ("LOAD_AND_FLATTEN", true)]))
                == Some(true);
            format = item_format(fields, reads_object || flattens);
            Some(())
        })
    });
    let format = format.unwrap_or(ItemFormat::Json { pointer: None });
    let source = match action {
        Some("listObjectsV2") if flattens => ItemSource::Flattened(format),
        Some("listObjectsV2") => ItemSource::Listing,
        _ => ItemSource::Object(format),
    };
    ItemReader { source, arguments, max_items }
}

fn item_format(fields: &mut Fields<'_>, is_needed: bool) -> Option<ItemFormat> {
    const DELIMITERS: [(&str, u8); 5] =
        [("COMMA", b','), ("PIPE", b'|'), ("SEMICOLON", b';'), ("SPACE", b' '), ("TAB", b'\t')];
    let manifest =
        fields.get("ManifestType").and_then(|field| field.one_of(&[("ATHENA_DATA", ()), ("S3_INVENTORY", ())]));
    let delimiter = fields.get("CSVDelimiter").and_then(|field| field.one_of(&DELIMITERS)).unwrap_or(b',');
    let pointer = fields.get("ItemsPointer").and_then(|field| {
        let is_pointer = |text: &&Text| text.is_empty() || text.starts_with('/');
        Some(field.text()?)
            .filter(is_pointer)
            .cloned()
            .or_else(|| field.refuse("Value is not a JSON Pointer", Some("start it with `/`".to_owned())))
    });
    let given =
        fields.get("CSVHeaderLocation").and_then(|field| field.one_of(&[("FIRST_ROW", false), ("GIVEN", true)]));
    let names = if given == Some(true) { fields.require("CSVHeaders") } else { fields.get("CSVHeaders") };
    let names = names.map(|field| field.nonempty_items().iter().filter_map(|name| name.text().cloned()).collect());
    let header = names.filter(|_| given != Some(false)).map_or(CsvHeader::FirstRow, CsvHeader::Given);
    let formats = [
        ("CSV", &ItemFormat::Csv { header, delimiter }),
        ("JSON", &ItemFormat::Json { pointer }),
        ("JSONL", &ItemFormat::JsonLines),
        ("MANIFEST", &ItemFormat::Manifest),
        ("PARQUET", &ItemFormat::Parquet),
    ];
    let input_type =
        if is_needed && manifest.is_none() { fields.require("InputType") } else { fields.get("InputType") };
    let format = input_type.and_then(|field| field.one_of(&formats)).cloned();
    manifest.map(|()| ItemFormat::Manifest).or(format)
}

fn batcher(fields: &mut Fields<'_>) -> ItemBatcher {
    fields.comment();
    let limits = ["MaxItemsPerBatch", "MaxItemsPerBatchPath", "MaxInputBytesPerBatch", "MaxInputBytesPerBatchPath"];
    if limits.iter().all(|key| fields.owner.node.get(key).is_none()) {
        fields.owner.error(format!("At least one of these fields is required: [{}]", limits.join(", ")));
    }
    ItemBatcher {
        max_items: fields.integer_setting(limits[1], 1..=MAX_COUNT),
        max_bytes: fields.integer_setting(limits[3], 1..=u32::try_from(MAX_PAYLOAD_BYTES).unwrap_or(MAX_COUNT)),
        batch_input: fields.get("BatchInput").and_then(|field| field.payload(Sees::Input)),
    }
}

fn writer(fields: &mut Fields<'_>) -> ResultWriter {
    const TRANSFORMATIONS: [(&str, Transformation); 3] =
        [("NONE", Transformation::None), ("COMPACT", Transformation::Compact), ("FLATTEN", Transformation::Flatten)];
    fields.comment();
    let config = fields.get("WriterConfig");
    let arguments = s3_arguments(fields, &["Bucket"]);
    let resource =
        if config.is_none() || arguments.is_some() { fields.require("Resource") } else { fields.get("Resource") };
    if let Some(resource) = resource {
        s3_action(&resource, &["putObject"]);
        let key = if resource.is_jsonata() { "Arguments" } else { "Parameters" };
        fields.require(key);
    }
    let settings = config.and_then(|config| {
        config.object(|fields| {
            let transformation = fields.get("Transformation").and_then(|field| field.one_of(&TRANSFORMATIONS));
            Some((
                transformation,
                fields.get("OutputType").and_then(|field| field.one_of(&[("JSON", false), ("JSONL", true)])),
            ))
        })
    });
    let (transformation, json_lines) = settings.unwrap_or_default();
    let default = if arguments.is_some() { Transformation::None } else { Transformation::Compact };
    ResultWriter { arguments, transformation: transformation.unwrap_or(default), json_lines: json_lines == Some(true) }
}
