# frozen_string_literal: true

# A decider and a worker in version 1 of the Ruby SDK, run against AWS_ENDPOINT_URL.

require 'aws-sdk-v1'
require 'uri'

STEPS = %w[hello world].freeze

endpoint = URI(ENV.fetch('AWS_ENDPOINT_URL'))
swf = AWS::SimpleWorkflow.new(
  simple_workflow_endpoint: endpoint.host, simple_workflow_port: endpoint.port, use_ssl: false,
  access_key_id: 'test', secret_access_key: 'test', region: 'us-east-1'
)

domain = swf.domains.create('ruby', 1)
workflow = domain.workflow_types.create(
  'greeting', '1',
  default_task_list: 'main', default_child_policy: :terminate,
  default_task_start_to_close_timeout: 10, default_execution_start_to_close_timeout: 60
)
activities = STEPS.map do |step|
  domain.activity_types.create(
    step, '1',
    default_task_list: 'main', default_task_heartbeat_timeout: :none,
    default_task_schedule_to_start_timeout: :none, default_task_schedule_to_close_timeout: :none,
    default_task_start_to_close_timeout: 10
  )
end
execution = workflow.start_execution(input: 'ruby:')

[*activities, nil].each do |activity|
  domain.decision_tasks.poll_for_single_task('main') do |task|
    news = task.new_events.find { |event| event.event_type == 'ActivityTaskCompleted' }
    text = news ? news.attributes.result : task.events.first.attributes.input
    if activity
      task.schedule_activity_task(activity, input: text)
    else
      task.complete_workflow_execution(result: text)
    end
  end
  next unless activity

  domain.activity_tasks.poll_for_single_task('main') do |task|
    task.record_heartbeat!
    task.complete!(result: "#{task.input} #{task.activity_type.name}")
  end
end

result = execution.events.to_a.last.attributes.result
raise "unexpected result: #{result}" unless result == 'ruby: hello world'
raise "unexpected status: #{execution.status}" unless execution.status == :completed
raise 'the execution is not listed' unless domain.workflow_executions.with_status(:closed).to_a == [execution]

puts result
