//! Domains and their tags.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::execution::Serial;
use crate::paging::Paging;
use crate::request::Request;
use crate::service::{Answer, done};
use crate::storage::Record;
use crate::types::{Kind, Registration, TypeId};
use crate::visibility::Indexes;
use crate::{Fault, Swf};

const MAX_DOMAINS: usize = 100;
const MAX_TAGS: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct DomainKey {
    pub(crate) region: String,
    pub(crate) name: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Domain {
    description: Option<String>,
    retention_days: String,
    pub(crate) deprecated: bool,
    tags: BTreeMap<String, Option<String>>,
    #[serde(skip)]
    pub(crate) types: BTreeMap<(Kind, TypeId), Registration>,
    /// The open run of each workflow id.
    #[serde(skip)]
    pub(crate) running: HashMap<String, Serial>,
    #[serde(skip)]
    pub(crate) indexes: Indexes,
}

#[derive(Deserialize)]
struct Tag {
    key: String,
    value: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// The status that a listing asks for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StatusFilter {
    registration_status: String,
}

impl StatusFilter {
    pub(crate) fn admits(&self, deprecated: bool) -> bool {
        self.registration_status == status(deprecated)
    }
}

pub(crate) fn status(deprecated: bool) -> &'static str {
    if deprecated { "DEPRECATED" } else { "REGISTERED" }
}

impl Domain {
    pub(crate) fn retention_millis(&self) -> i64 {
        self.retention_days.parse().map_or(0, |days: i64| days * 86_400_000)
    }

    fn add_tags(&mut self, added: Vec<Tag>) -> Result<(), Fault> {
        let allowed = |c: char| c.is_alphanumeric() || c.is_whitespace() || "_.:/=+-@".contains(c);
        let mut tags = self.tags.clone();
        for Tag { key, value } in added {
            if !key.chars().chain(value.iter().flat_map(|value| value.chars())).all(allowed) {
                return Err(Fault::invalid(format_args!(
                    "The tag {key} may hold only letters, digits, whitespace and _ . : / = + - @"
                )));
            }
            tags.insert(key, value);
        }
        if tags.len() > MAX_TAGS {
            let message = format_args!("A domain can have at most {MAX_TAGS} tags");
            return Err(Fault::new("TooManyTagsFault", message));
        }
        self.tags = tags;
        Ok(())
    }
}

impl Swf {
    /// The domain that a request names in its `domain` member.
    pub(crate) fn domain_in(&self, request: &Request<'_>) -> Result<DomainKey, Fault> {
        #[derive(Deserialize)]
        struct Input {
            domain: String,
        }
        self.known_domain(request, request.read::<Input>()?.domain)
    }

    fn known_domain(&self, request: &Request<'_>, name: String) -> Result<DomainKey, Fault> {
        let key = DomainKey { region: request.region.to_owned(), name };
        if !self.domains.contains_key(&key) {
            return Err(Fault::unknown(format_args!("domain: {}", key.name)));
        }
        Ok(key)
    }

    pub(crate) fn domain_mut(&mut self, key: &DomainKey) -> &mut Domain {
        self.domains.get_mut(key).expect("domains are never removed")
    }

    pub(crate) fn register_domain(&mut self, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        struct Input {
            name: String,
            description: Option<String>,
            #[serde(rename = "workflowExecutionRetentionPeriodInDays")]
            retention_days: String,
            tags: Option<Vec<Tag>>,
        }
        let Input { name, description, retention_days, tags } = request.read()?;
        let key = DomainKey { region: request.region.to_owned(), name };
        if self.domains.contains_key(&key) {
            return Err(Fault::new("DomainAlreadyExistsFault", key.name));
        }
        if self.domains.keys().filter(|other| other.region == key.region).count() >= MAX_DOMAINS {
            return Err(Fault::limit(format_args!("A region can have at most {MAX_DOMAINS} domains")));
        }
        let mut domain = Domain { description, retention_days, ..Domain::default() };
        domain.add_tags(tags.unwrap_or_default())?;
        self.domains.insert(key.clone(), domain);
        self.mark(Record::Domain(key));
        done()
    }

    fn domain_arn(&self, key: &DomainKey) -> String {
        format!("arn:aws:swf:{}:{}:/domain/{}", key.region, self.config.account, key.name)
    }

    fn domain_info(&self, key: &DomainKey) -> Value {
        let domain = &self.domains[key];
        json!({
            "name": key.name,
            "status": status(domain.deprecated),
            "description": domain.description,
            "arn": self.domain_arn(key),
        })
    }

    pub(crate) fn describe_domain(&self, request: &Request<'_>) -> Answer {
        let key = self.known_domain(request, request.read::<Named>()?.name)?;
        let days = &self.domains[&key].retention_days;
        Ok(json!({
            "domainInfo": self.domain_info(&key),
            "configuration": { "workflowExecutionRetentionPeriodInDays": days },
        }))
    }

    pub(crate) fn list_domains(&self, request: &Request<'_>) -> Answer {
        let filter: StatusFilter = request.read()?;
        let found = (self.domains.iter())
            .filter(|(key, domain)| key.region == request.region && filter.admits(domain.deprecated))
            .map(|(key, _)| (key.name.clone(), self.domain_info(key)));
        let (infos, token) = request.read::<Paging>()?.of_sorted(found)?;
        Ok(json!({ "domainInfos": infos, "nextPageToken": token }))
    }

    pub(crate) fn deprecate_domain(&mut self, request: &Request<'_>, deprecated: bool) -> Answer {
        let key = self.known_domain(request, request.read::<Named>()?.name)?;
        let domain = self.domain_mut(&key);
        if std::mem::replace(&mut domain.deprecated, deprecated) == deprecated {
            let code = if deprecated { "DomainDeprecatedFault" } else { "DomainAlreadyExistsFault" };
            return Err(Fault::new(code, key.name));
        }
        if deprecated {
            for kind_and_id in domain.types.keys().cloned().collect::<Vec<_>>() {
                self.set_deprecated(&key, kind_and_id, true);
            }
        }
        self.mark(Record::Domain(key));
        done()
    }

    fn tagged_domain(&self, request: &Request<'_>) -> Result<DomainKey, Fault> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Input {
            resource_arn: String,
        }
        let arn = request.read::<Input>()?.resource_arn;
        let name = arn.rsplit('/').next().unwrap_or_default();
        let key = self.known_domain(request, name.to_owned()).ok();
        key.filter(|key| self.domain_arn(key) == arn).ok_or_else(|| Fault::unknown(format_args!("resource: {arn}")))
    }

    pub(crate) fn tag_domain(&mut self, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        struct Input {
            tags: Vec<Tag>,
        }
        let (Input { tags }, key) = (request.read()?, self.tagged_domain(request)?);
        self.domain_mut(&key).add_tags(tags)?;
        self.mark(Record::Domain(key));
        done()
    }

    pub(crate) fn untag_domain(&mut self, request: &Request<'_>) -> Answer {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Input {
            tag_keys: Vec<String>,
        }
        let (Input { tag_keys }, key) = (request.read()?, self.tagged_domain(request)?);
        self.domain_mut(&key).tags.retain(|tag, _| !tag_keys.contains(tag));
        self.mark(Record::Domain(key));
        done()
    }

    pub(crate) fn list_tags(&self, request: &Request<'_>) -> Answer {
        let tags = self.domains[&self.tagged_domain(request)?].tags.iter();
        let tags = tags.map(|(key, value)| json!({ "key": key, "value": value }));
        Ok(json!({ "tags": tags.collect::<Value>() }))
    }
}
