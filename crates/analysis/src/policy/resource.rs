//! Fills the resource patterns of `rules.txt` from a call's parameters.

use stepwell_asl::Value;

/// One call, in the region and account of the machine that makes it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) machine_arn: &'a str,
    pub(super) parameters: &'a Value,
}

impl Call<'_> {
    /// The ARNs that `pattern` stands for. What is only known at run time becomes `*`, and is added to `unknown`.
    pub(super) fn resources(&self, pattern: &str, unknown: &mut Vec<String>) -> Vec<String> {
        if pattern == "{machine}" {
            return vec![self.machine_arn.to_owned()];
        }
        let mut arns = vec![String::new()];
        let mut rest = pattern;
        while let Some((before, (hole, after))) =
            rest.split_once('{').and_then(|(before, inner)| Some((before, inner.split_once('}')?)))
        {
            let values = self.values(hole).unwrap_or_else(|| {
                unknown.extend(
                    (!hole.ends_with('?'))
                        .then(|| hole.split(['=', '.']).next().unwrap_or(hole).to_owned()),
                );
                vec!["*".to_owned()]
            });
            let is_whole = |value: &str| {
                value.starts_with("arn:")
                    || is_placeholder(value) && (hole.ends_with("Arn") || value.ends_with("Arn}"))
            };
            if rest == pattern && values.iter().all(|value| is_whole(value)) {
                let inside = if after.starts_with('/') { after } else { "" };
                return values.into_iter().map(|arn| arn + inside).collect();
            }
            arns = arns
                .iter()
                .flat_map(|arn| {
                    values.iter().map(move |value| {
                        if is_whole(value) {
                            value.clone()
                        } else {
                            format!("{arn}{before}{value}")
                        }
                    })
                })
                .collect();
            rest = after;
        }
        arns.into_iter().map(|arn| self.expand(&(arn + rest).replace("**", "*"))).collect()
    }

    fn expand(&self, short: &str) -> String {
        let mut home = self.machine_arn.split(':').skip(1);
        let (partition, region, account) = (home.next(), home.nth(1), home.next());
        let [partition, region, account] =
            [partition, region, account].map(Option::unwrap_or_default);
        match short.split_once(':') {
            None | Some(("arn", _)) => short.to_owned(),
            Some(("rule", name)) => self.expand(&format!("events:rule/{name}")),
            Some(("iam", "*")) => self.expand("iam:role/*"),
            Some(("iam", resource)) => format!("arn:{partition}:iam::{account}:{resource}"),
            Some(("bedrock", resource)) => format!("arn:{partition}:bedrock:{region}::{resource}"),
            Some((service, resource)) => {
                format!("arn:{partition}:{service}:{region}:{account}:{resource}")
            }
        }
    }

    /// `None` if the parameter is computed, or absent with no default.
    fn values(&self, hole: &str) -> Option<Vec<String>> {
        let (name, default) =
            hole.split_once('=').map_or((hole, None), |(name, default)| (name, Some(default)));
        let one = |parameters: &Value, name: &str| match parameters.as_object()?.get(name) {
            None if parameters.get(&format!("{name}.$")).is_none() => default.map(str::to_owned),
            value => {
                value?.as_str().filter(|text| !text.starts_with("{%")).map(|text| plain(name, text))
            }
        };
        match name.trim_end_matches('?') {
            "Entries.EventBusName" => self
                .parameters
                .get("Entries")?
                .as_array()?
                .iter()
                .map(|entry| one(entry, "EventBusName"))
                .collect(),
            "StateMachineArn.name" => {
                Some(vec![one(self.parameters, "StateMachineArn")?.split(':').nth(6)?.to_owned()])
            }
            name @ "ConnectionArn" => {
                let holder = self
                    .parameters
                    .get("InvocationConfig")
                    .or(self.parameters.get("Authentication"))?;
                Some(vec![one(holder, name)?])
            }
            name => Some(vec![one(self.parameters, name)?]),
        }
    }
}

fn is_placeholder(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

/// The part of a parameter that names the resource.
fn plain(name: &str, text: &str) -> String {
    match (name, &text.split('/').collect::<Vec<_>>()[..]) {
        ("QueueUrl", [_, _, host, account, queue]) => match host.split('.').collect::<Vec<_>>()[..]
        {
            ["sqs", region, "amazonaws", "com"] => {
                format!("arn:aws:sqs:{region}:{account}:{queue}")
            }
            _ => (*queue).to_owned(),
        },
        ("ApiEndpoint", _) => text.split('.').next().unwrap_or(text).to_owned(),
        _ => text.trim_start_matches('/').to_owned(),
    }
}
