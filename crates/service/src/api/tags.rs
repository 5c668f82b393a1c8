//! Tags on machines and activities.

use stepwell_asl::object;

use super::{Request, text_of};
use crate::catalog::Tags;
use crate::error::{Answer, ApiError};
use crate::{Service, arn};

const MAX_TAGS: usize = 50;

/// `tags` with those of the request added.
pub(super) fn merged(mut tags: Tags, request: &Request<'_>) -> Answer<Tags> {
    for tag in request.list("tags") {
        let (Some(key), Some(value)) = (text_of(tag, "key"), text_of(tag, "value")) else {
            return Err(ApiError::validation("A tag must have a key and a value"));
        };
        match tags.iter_mut().find(|(known, _)| *known == key) {
            Some((_, known)) => *known = value,
            None => tags.push((key, value)),
        }
        if tags.len() > MAX_TAGS {
            return Err(ApiError::new("TooManyTags", format!("A resource can have at most {MAX_TAGS} tags")));
        }
    }
    Ok(tags)
}

impl Service {
    pub(super) fn tag_resource(&mut self, request: &Request<'_>) -> Answer {
        let tags = self.tags(request)?;
        *tags = merged(tags.clone(), request)?;
        Ok(object! {})
    }

    pub(super) fn untag_resource(&mut self, request: &Request<'_>) -> Answer {
        let keys = request.list("tagKeys");
        self.tags(request)?.retain(|(key, _)| !keys.iter().any(|unwanted| unwanted.as_str() == Some(key)));
        Ok(object! {})
    }

    pub(super) fn list_tags(&mut self, request: &Request<'_>) -> Answer {
        let tags =
            self.tags(request)?.iter().map(|(key, value)| object! { "key" => key.clone(), "value" => value.clone() });
        Ok(object! { "tags" => tags.collect::<Vec<_>>() })
    }

    fn tags(&mut self, request: &Request<'_>) -> Answer<&mut Tags> {
        let arn = request.required("resourceArn");
        arn::resource(arn, &["stateMachine", "activity"])?;
        let of_machine = self.machines.get_mut(arn).map(|machine| &mut machine.tags);
        let tags = of_machine.or_else(|| self.activities.get_mut(arn).map(|activity| &mut activity.tags));
        let tags = tags.ok_or_else(|| ApiError::new("ResourceNotFound", format!("Resource not found: '{arn}'")))?;
        self.unsaved.resources.insert(arn.into());
        Ok(tags)
    }
}
