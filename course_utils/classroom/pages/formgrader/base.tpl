{#- What goes around each of the formgrader's lists. Nothing here is escaped unless it says so. -#}
{%- extends "stock/base.tpl" -%}

{%- block body -%}
{%- if problem %}
<div class="alert alert-danger" role="alert">{{ problem | e }}</div>
{%- elif page != "manage_assignments.tpl" %}
<div class="alert alert-warning">
<b>These scores are not final grades.</b> They are from each student's last grading, before any late
penalty, and unmarked answers count as 0. <code>course export</code> gives the final ones.
</div>
{%- endif %}
<script>
$(document).ajaxError(function (event, reply) {
    if (reply.responseJSON && reply.status === 400) {
        alert(reply.responseJSON.message);
        location.reload();
    }
});
</script>
{{ super() }}
{%- endblock -%}
